"""Reruns unexpected failures, to tell steady, flaky and order-dependent apart. The first result stands."""

from pathlib import Path

from msgspec.structs import replace

from urcts.results.model import Case, Stability
from urcts.runner.plan import Outcome, Selection
from urcts.runner.session import Session


def _fails_again(session: Session, sequence: list[Case], scratch: Path) -> bool | None:
    """Run the cases in one fresh worker; did the last fail? None if it did not run."""
    case = sequence[-1]
    plan = replace(session.plan, selection=Selection(sequence=[earlier.key for earlier in sequence]))
    files = list(dict.fromkeys(earlier.id.partition("::")[0] for earlier in sequence))
    rerun = Session(plan, ["-n", "1", *files])
    rerun.run(scratch, quiet=True)
    again = next((outcome.case for outcome in rerun.outcomes() if outcome.case.key == case.key), None)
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
    """Set `stability` on up to `most` unexpected cases, different symptoms first."""
    failed = [o for o in outcomes if o.case.failures and not o.case.expected and o.case.area != "process"]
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
