"""One `urcts run`: a session for each environment and set of layers, gathered into one result."""

import difflib
import os
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from urcts import __version__
from urcts.errors import UsageError
from urcts.results import gate
from urcts.results.model import FORMAT, Results
from urcts.runner.plan import VALIDATION_LAYERS, Outcome, Plan, Selection, Target
from urcts.runner.retry import retry
from urcts.runner.session import Session
from urcts.runner.survey import Survey

Role = Literal["behaviour", "validation", "all"]


@dataclass
class Options:
    selection: Selection
    #: None for the default: behaviour tests with no layer, then argument checks with validation.
    layers: list[str] | None
    max_crashes: int
    retries: int
    pytest_arguments: list[str]


def inherited_layers() -> list[str]:
    """The layers that the user's environment switches on in every process."""
    return [name for name in os.environ.get("UR_ENABLE_LAYERS", "").split(",") if name]


def _configurations(layers: list[str] | None, available: list[str]) -> list[tuple[Role, list[str]]]:
    for name in layers or []:
        if name not in available:
            close = difflib.get_close_matches(name, available, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(available)}."
            raise UsageError(f"--layers: this loader has no {name}. {hint}")
    chosen: list[tuple[Role, list[str]]] = [("all", layers or [])]
    if layers is None:
        chosen = [
            ("behaviour", []),
            ("validation", [name for name in VALIDATION_LAYERS if name in available]),
        ]
    return [(role, list(dict.fromkeys(names + inherited_layers()))) for role, names in chosen]


def _sessions(survey: Survey, options: Options) -> list[Session]:
    groups: dict[str, list[Target]] = defaultdict(list)
    for target in survey.targets:
        groups[repr(target.device.environment)].append(target)
    runtime = replace(survey.runtime, statements=[], codes={})
    expectations = str(survey.expectations.path.absolute())
    return [
        Session(
            Plan(
                survey.installation, runtime, targets, layers, role, options.selection, expectations,
                timeout=survey.timeout, max_crashes=options.max_crashes,
            ),
            options.pytest_arguments,
        )
        for targets in groups.values()
        for role, layers in _configurations(options.layers, survey.layers)
    ]  # fmt: skip


def gather(survey: Survey, outcomes: list[Outcome]) -> Results:
    """The results of a survey's devices, sorted so that two runs compare line by line."""
    cases = {}
    blobs = {}
    for outcome in [*outcomes, *survey.mishaps]:
        cases[outcome.case.key] = outcome.case
        blobs.update(outcome.blobs)
    return Results(
        format=FORMAT,
        cases=[cases[key] for key in sorted(cases)],
        devices=[target.device for target in survey.targets] + survey.broken,
        runtimes=[survey.runtime],
        absent=survey.absent,
        urcts_version=__version__,
        blobs=blobs,
    )


def run(survey: Survey, options: Options) -> Results:
    """Run every session. Ctrl-C ends the run early, and still gives what was finished."""
    started, clock = datetime.now(UTC), time.monotonic()
    sessions = _sessions(survey, options)
    outcomes: list[list[Outcome]] = []
    interrupted = False
    try:
        for session in sessions:
            try:
                session.run(survey.folder)
            finally:
                outcomes.append(session.outcomes())
            if not session.finished:
                break
        gate.judge(gather(survey, [o for some in outcomes for o in some]), survey.expectations)
        budget = options.retries
        for session, some in zip(sessions, outcomes, strict=False):
            budget -= retry(session, some, survey.folder, budget)
    except KeyboardInterrupt:
        interrupted = True
    except OSError as error:
        print(f"urcts: the run cannot go on: {error}", flush=True)
        interrupted = True

    results = gather(survey, [outcome for some in outcomes for outcome in some])
    results.started = started.isoformat(timespec="seconds")
    results.duration = round(time.monotonic() - clock, 2)
    results.complete = not interrupted and all(session.finished for session in sessions)
    results.partial = any(
        session.plan.folder and session.plan.file("partial").exists() for session in sessions
    )
    shard = options.selection.shard
    results.shards = [f"{shard[0]}/{shard[1]}"] if shard else []
    return results
