"""One `urcts run`: a pytest session, then retries, gathered into one result."""

import difflib
import os
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import replace

from urcts import __version__
from urcts.errors import UsageError
from urcts.results import gate
from urcts.results.model import FORMAT, Results
from urcts.runner.plan import DEFAULT_MAX_CRASHES, VALIDATION_LAYERS, Outcome, Plan, Selection
from urcts.runner.retry import retry
from urcts.runner.session import Session
from urcts.runner.survey import Survey


@dataclass
class Options:
    selection: Selection = field(default_factory=Selection)
    #: None for the default: behaviour tests with no layer, and argument checks with validation.
    layers: list[str] | None = None
    max_crashes: int = DEFAULT_MAX_CRASHES
    retries: int = 0
    pytest_arguments: list[str] = field(default_factory=list)


def _with_inherited(layers: list[str]) -> list[str]:
    """Add the layers that the user's environment switches on in every process."""
    inherited = [name for name in os.environ.get("UR_ENABLE_LAYERS", "").split(",") if name]
    return list(dict.fromkeys(layers + inherited))


def make_plan(survey: Survey, options: Options) -> Plan:
    for name in options.layers or []:
        if name not in survey.layers:
            close = difflib.get_close_matches(name, survey.layers, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(survey.layers)}."
            raise UsageError(f"--layers: this loader has no {name}. {hint}")
    validation = [name for name in VALIDATION_LAYERS if name in survey.layers]
    return Plan(
        survey.installation,
        replace(survey.runtime, statements=[], codes={}),
        survey.targets,
        _with_inherited(options.layers or []),
        _with_inherited(validation if options.layers is None else options.layers),
        options.selection,
        str(survey.expectations.path.absolute()),
        timeout=survey.timeout,
        max_crashes=options.max_crashes,
    )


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
    """Ctrl-C ends the run early, and still gives what was finished."""
    started, clock = datetime.now(UTC), time.monotonic()
    session = Session(make_plan(survey, options), options.pytest_arguments)
    outcomes: list[Outcome] = []
    interrupted = False
    try:
        if survey.targets:
            try:
                session.run(survey.folder)
            finally:
                outcomes = session.outcomes()
            if options.retries:
                gate.judge(gather(survey, outcomes), survey.expectations)
                retry(session, outcomes, survey.folder, options.retries)
    except KeyboardInterrupt:
        interrupted = True
    except OSError as error:
        print(f"urcts: the run cannot go on: {error}", flush=True)
        interrupted = True

    results = gather(survey, outcomes)
    results.started = started.isoformat(timespec="seconds")
    results.duration = round(time.monotonic() - clock, 2)
    results.complete = not interrupted and (session.finished or not survey.targets)
    results.partial = bool(session.plan.folder) and session.plan.file("partial").exists()
    shard = options.selection.shard
    results.shards = [f"{shard[0]}/{shard[1]}"] if shard else []
    return results
