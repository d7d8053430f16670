"""One `urcts run`: a pytest session, then retries, gathered into one result."""

import difflib
import os
import pickle
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import replace

from urcts import __version__, system
from urcts.errors import UsageError
from urcts.paths import write_atomically
from urcts.results import gate
from urcts.results.merge import worse
from urcts.results.model import FORMAT, Case, Results
from urcts.results.text import line
from urcts.runner.discovery import Discovery
from urcts.runner.identity import rebuilt
from urcts.runner.plan import DEFAULT_MAX_CRASHES, VALIDATION_LAYERS, Outcome, Plan, Selection, Tools
from urcts.runner.pytest_process import PytestProcess
from urcts.runner.retry import recheck, retry
from urcts.runner.session import Session
from urcts.runner.workers import default_workers


@dataclass
class Options:
    selection: Selection = field(default_factory=Selection)
    #: None for the default: behaviour tests with no layer, and argument checks with validation.
    layers: list[str] | None = None
    max_crashes: int = DEFAULT_MAX_CRASHES
    retries: int = 0
    pytest_arguments: list[str] = field(default_factory=list)
    without_oracle: bool = False
    executes: bool = True
    thorough: bool = False
    tools: Tools = field(default_factory=Tools)


def _inherited_layers() -> list[str]:
    """Those that the user's environment switches on in every process."""
    return [name for name in re.split("[,;]", os.environ.get("UR_ENABLE_LAYERS", "")) if name]


def _with_inherited(layers: list[str]) -> list[str]:
    return list(dict.fromkeys(layers + _inherited_layers()))


def _check_layers(origin: str, names: list[str], available: list[str]) -> None:
    for name in names:
        if name not in available:
            close = difflib.get_close_matches(name, available, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(available) or 'none'}."
            raise UsageError(f"{origin}: this loader has no {name}. {hint}")


def make_plan(discovery: Discovery, options: Options) -> Plan:
    if discovery.targets:  # or discovery may have died before it listed the layers
        _check_layers("--layers", options.layers or [], discovery.layers)
        _check_layers("UR_ENABLE_LAYERS", _inherited_layers(), discovery.layers)
    # The workers get a copy: a user's file may be a pipe, or be edited while they run.
    expectations = discovery.folder / "expectations.pickle"
    write_atomically(expectations, pickle.dumps(discovery.expectations))
    discovery.runtime.wrapper = os.path.basename("".join(options.tools.wrapper[:1]))
    validation = [name for name in VALIDATION_LAYERS if name in discovery.layers]
    layers = [
        _with_inherited(options.layers or []),
        _with_inherited(validation if options.layers is None else options.layers),
    ]
    for target in discovery.targets:
        target.device.layers, target.device.without_oracle = layers, options.without_oracle
        target.device.thorough = options.thorough
    return Plan(
        discovery.installation,
        replace(discovery.runtime, statements=[], codes={}),
        discovery.targets,
        layers[0],
        layers[1],
        options.selection,
        str(expectations),
        timeout=discovery.timeout,
        max_crashes=options.max_crashes,
        executes=options.executes,
        workers=default_workers(discovery.targets),
        tools=options.tools,
    )


def gather(discovery: Discovery, outcomes: list[Outcome]) -> Results:
    """The results of a discovery's devices, sorted so that two runs compare line by line."""
    cases: dict[tuple[str, str], Case] = {}
    blobs = {}
    for outcome in [*outcomes, *discovery.process_outcomes]:
        case = outcome.case
        cases[case.key] = worse(cases[case.key], case) if case.key in cases else case
        blobs.update(outcome.blobs)
    return Results(
        format=FORMAT,
        cases=[cases[key] for key in sorted(cases)],
        devices=[target.device for target in discovery.targets] + discovery.broken,
        runtimes=[discovery.runtime],
        absent=discovery.absent,
        urcts_version=__version__,
        blobs=blobs,
    )


def run(discovery: Discovery, options: Options, pytest: PytestProcess | None = None) -> Results:
    """Ctrl-C ends the run early, and still gives what was finished."""
    started, clock = datetime.now(UTC), time.monotonic()
    session = Session(make_plan(discovery, options), options.pytest_arguments)
    outcomes: list[Outcome] = []
    interrupted = False
    try:
        if discovery.targets:
            session.run(discovery.folder, pytest=pytest)
            outcomes = session.outcomes()
            if options.retries:
                results = scoped(gather(discovery, outcomes), session)
                verdict = gate.judge(results, discovery.expectations)
                retry(session, outcomes, discovery.folder, options.retries)
                recheck(session, outcomes, discovery.folder, verdict.unshown)
    except (KeyboardInterrupt, BrokenPipeError):
        interrupted = True

    with system.uninterrupted():
        results = scoped(gather(discovery, outcomes or session.outcomes()), session)
    results.started = started.isoformat(timespec="seconds")
    results.duration = round(time.monotonic() - clock, 2)
    changed = rebuilt(discovery.runtime)
    for file in changed:
        print(line(f"{file} changed during the run, so the results are not those of one build."))
    results.complete = results.complete and not interrupted and not changed
    return results


def scoped(results: Results, session: Session) -> Results:
    """The results, with how much of the suite they hold."""
    plan, shard = session.plan, session.plan.selection.shard
    results.complete = session.finished or not plan.targets
    results.partial = bool(plan.folder) and plan.file("partial").exists()
    results.left_out = plan.left_out() if results.partial and not shard else None
    results.shards = [f"{shard[0]}/{shard[1]}"] if shard else []
    return results
