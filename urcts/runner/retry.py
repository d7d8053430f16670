"""Reruns the cases whose results surprise."""

from pathlib import Path

from msgspec.structs import replace

from urcts.errors import UrctsError
from urcts.results.acceptance import unexcused
from urcts.results.model import Case, Stability
from urcts.results.text import counted
from urcts.runner.plan import Outcome, Selection
from urcts.runner.session import Session

#: More cases than this do not block by chance.
_BLOCKED_BY_CHANCE = 20


def _rerun(session: Session, sequence: list[Case], scratch: Path) -> list[Outcome]:
    """Run the cases in one fresh worker. If that cannot be done, the first results stand."""
    tools = replace(session.plan.tools, shows_output=False, cores="")  # the first run has given those
    plan = replace(session.plan, selection=Selection(sequence=[case.key for case in sequence]), tools=tools)
    rerun = Session(plan, [*session.pytest_arguments, "-n", "1", "--maxfail=0"])
    try:
        rerun.run(scratch, quiet=True)
    except (UrctsError, OSError):
        return []
    return rerun.outcomes()


def _fails_again(session: Session, sequence: list[Case], scratch: Path) -> bool | None:
    """Did the last of these fail? None if it did not run."""
    case = sequence[-1]
    again = next(
        (each.case for each in _rerun(session, sequence, scratch) if each.case.key == case.key), None
    )
    if again is None or again.status == "not_run":
        return None
    return bool(
        {f.symptom for f in again.failures}
        & {f.symptom for f in case.failures if not f.deviation and f.level == "must"}
    )


def _stability(session: Session, history: list[Case], scratch: Path) -> Stability | None:
    alone = _fails_again(session, history[-1:], scratch)
    if alone is None:
        return None
    if alone:
        return "steady"
    return "order_dependent" if len(history) > 1 and _fails_again(session, history, scratch) else "flaky"


def retry(session: Session, outcomes: list[Outcome], scratch: Path, most: int) -> None:
    """Set `stability` on up to `most` unexpected cases, different symptoms first. The first result stands."""
    failed = [o for o in outcomes if unexcused(o.case) and o.process and o.case.area != "process"]
    first_of_kind = {outcome.case.message: outcome for outcome in reversed(failed)}
    failed.sort(key=lambda outcome: first_of_kind[outcome.case.message] is not outcome)
    # Every retry of a hang costs a whole timeout.
    hangs = [outcome for outcome in failed if outcome.case.status == "timed_out"]
    chosen = [outcome for outcome in failed if all(outcome is not hang for hang in hangs[1:])][:most]
    if chosen:
        print(f"Retrying {len(chosen)} of {len(failed)} unexpected results alone", flush=True)
    for outcome in chosen:
        earlier = [other.case for other in outcomes if other.process == outcome.process]
        history = earlier[: [case.key for case in earlier].index(outcome.case.key) + 1]
        outcome.case.stability = _stability(session, history, scratch)


def recheck(session: Session, outcomes: list[Outcome], scratch: Path, unshown: list[Case]) -> None:
    """Give a second chance where timing alone could have failed the gate.

    A busy machine can hide a known bug, and a driver may block in any call in which it grows a pool.
    """
    hidden = {case.key: case for case in unshown}
    cases = (outcome.case for outcome in outcomes)
    blocked = [case for case in cases if case.unchecked and not case.expected and not unexcused(case)]
    again = {**{case.key: case for case in blocked if len(blocked) <= _BLOCKED_BY_CHANCE}, **hidden}
    if again:
        print(
            f"Trying {counted(len(again), 'case')} again, where a call blocked or a known bug did not show",
            flush=True,
        )
        better = {
            each.case.key: each
            for each in _rerun(session, list(again.values()), scratch)
            if each.case.expected
            and (each.case.key not in hidden or any(failure.deviation for failure in each.case.failures))
        }
        outcomes[:] = [better.get(outcome.case.key, outcome) for outcome in outcomes]
