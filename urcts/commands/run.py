"""Run the tests on every device, apply the gate and write the report.

Arguments that are not listed here go to pytest, which runs the tests: a folder or file of conformance/
selects its tests, -k TEXT selects the cases with that text in their id, -n 4 sets the number of workers,
and -x stops at the first unexpected result. The exit code is 0 if the gate passed, 1 if it failed, 2 for
a wrong argument, and 3 if the runtime or a device cannot be used.
"""

import argparse
import importlib
import json
import re
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from urcts import system
from urcts.commands import _stored, debug
from urcts.commands._run_options import (
    add_case_arguments,
    command_line,
    entry_points,
    options_for,
    select_cases,
)
from urcts.commands._runtime_options import add_runtime_arguments, discovered, require_devices
from urcts.errors import UsageError
from urcts.loading import loading
from urcts.report.folder import PREVIOUS, claimed
from urcts.report.summary import summary
from urcts.results import store
from urcts.results.columns import only_backends
from urcts.results.model import Results
from urcts.results.text import counted, line
from urcts.runner.discovery import Discovery
from urcts.runner.modes import Choice
from urcts.runner.plan import DEFAULT_MAX_CRASHES, Selection, Tools
from urcts.runner.pytest_process import pytest_process
from urcts.runner.run import Options, run

_ONLY_COLLECTING = {"--collect-only", "--collectonly", "--co"}
_OUT = Path("reports")


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= 9999:
        raise argparse.ArgumentTypeError("write I/N with I from 1 to N and N below 10000, such as 2/4")
    return int(match[1]), int(match[2])


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number, 0 or more")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runtime_arguments(parser)
    add_case_arguments(parser)
    _stored.add_no_untriaged(parser)
    add = parser.add_argument
    add(
        "--entry-point", action="append", default=[], metavar="NAME",
        help="run only the cases that check this function; * stands for any text; may be repeated",
    )  # fmt: skip
    add(
        "--case",
        action="append",
        default=[],
        metavar="ID",
        help="run only this case; * stands for any text; may be repeated",
    )
    add(
        "--cases-from",
        type=Path,
        metavar="FILE",
        help="run only the cases that this file lists, one on each line",
    )
    add(
        "--last-failed",
        action="store_true",
        help="run only the cases that were unexpected in the last run with this --out",
    )
    add(
        "--shard",
        type=_shard,
        metavar="I/N",
        help="run only part I of N of the cases; `urcts merge` joins the parts",
    )
    add(
        "--shuffle",
        type=_count,
        metavar="SEED",
        help="run the cases in the random order that this seed gives",
    )
    add(
        "--retries",
        type=_count,
        default=5,
        metavar="N",
        help="run up to N unexpected cases again, each alone, to see if they are flaky (default: 5)",
    )
    add(
        "--max-crashes", type=_count, default=DEFAULT_MAX_CRASHES, metavar="N",
        help="give up on a device after N unexpected crashes; 0 means never (default: %(default)s)",
    )  # fmt: skip
    add("--baseline", type=Path, metavar="RESULTS", help=_stored.BASELINE_HELP)
    add(
        "--out",
        type=Path,
        default=_OUT,
        metavar="DIR",
        help="write the results and the report to this folder (default: reports)",
    )
    add("-s", "--show-output", action="store_true", help="show what the libraries print, as it comes")
    add(
        "--wrapper",
        type=command_line,
        default=[],
        metavar="COMMAND",
        help="run the cases under this tool, such as valgrind",
    )
    add("--debug", action="store_true", help="debug the one --case, as `urcts debug` does")
    debug.add_debugger_arguments(parser)
    parser.set_defaults(pytest_arguments=[])


def _listed(file: Path) -> list[str]:
    data = file.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace")  # PowerShell's `>` writes UTF-16
    listed = list(filter(None, map(str.strip, text.splitlines())))
    if not listed:
        raise UsageError(f"--cases-from {file}: the file lists no case")
    return listed


def _last_failed(out: Path, discovery: Discovery, selection: Selection) -> list[str]:
    """Those of the selection that were unexpected last time, on the backends of this run."""
    last = next(filter(Path.is_file, [out / "results.json", out / PREVIOUS]), None)
    if last is None:
        raise UsageError(f"--last-failed: {out} holds no results of an earlier run")
    backends, keeps = {target.device.backend for target in discovery.targets}, selection.sieve()
    failed = {
        case.id
        for case in store.load(last).cases
        if not case.expected and case.area != "process"
        if case.backend in backends and keeps(case.id, case.entry_points)
    }
    print(
        f"Running the {counted(len(failed), 'case')} that failed"
        if failed
        else "No case failed last time, so all cases run"
    )
    return sorted(failed)


def _options(arguments: argparse.Namespace, discovery: Discovery) -> Options:
    cases = arguments.case + (_listed(arguments.cases_from) if arguments.cases_from else [])
    options = options_for(arguments, discovery, cases, arguments.pytest_arguments)
    selection = options.selection
    selection.entry_points = entry_points(arguments.entry_point, discovery)
    selection.shard, selection.shuffle = arguments.shard, arguments.shuffle
    if arguments.last_failed and (failed := _last_failed(arguments.out, discovery, selection)):
        select_cases(options, failed)
    options.max_crashes, options.retries = arguments.max_crashes, arguments.retries
    shows_output = arguments.show_output or bool(arguments.wrapper)
    options.tools = Tools(arguments.wrapper, shows_output, str(arguments.out.absolute() / "cores"))
    return options


def _asked_of(baseline: Results, arguments: argparse.Namespace, selection: Selection) -> Results:
    """The part of the baseline that this run was asked to repeat. What the user left out is not lost."""
    if arguments.backend:
        baseline = only_backends(baseline, arguments.backend)
    choice = Choice(arguments.mode, arguments.device)
    in_its_modes = Choice(arguments.mode + choice.named_modes)  # where the baseline's slugs are others
    devices = [device for device in baseline.devices if choice.takes(device.slug)]
    devices = (
        devices or [each for each in baseline.devices if in_its_modes.takes(each.slug)] or baseline.devices
    )
    slugs, keeps = {device.slug for device in devices}, selection.sieve()
    cases = [case for case in baseline.cases if case.device in slugs and keeps(case.id, case.entry_points)]
    return replace(baseline, devices=devices, cases=cases)


def _is_replaced(baseline: Path | None, out: Path) -> bool:
    folder = out.resolve()
    return baseline is not None and baseline.resolve() in (folder, folder / "results.json", folder / PREVIOUS)


def retire_outputs(words: list[str]) -> None:
    """After arguments that cannot be parsed: the last run's files must not pass for this one's."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--out", type=Path, nargs="?", default=_OUT)
    parser.add_argument("--baseline", type=Path, nargs="?")
    known = parser.parse_known_args([word for word in words if word != "--"])[0]
    if known.out and "--debug" not in words:
        _retire(known.out, known.baseline)


def _retire(out: Path, baseline: Path | None) -> None:
    if out.is_dir():
        with suppress(UsageError), claimed(out, keep_results=_is_replaced(baseline, out)):
            pass


def main(arguments: argparse.Namespace) -> int:
    if arguments.debug:
        return debug.debug_case(arguments, arguments.pytest_arguments)
    if _is_replaced(arguments.baseline, arguments.out):
        _retire(arguments.out, arguments.baseline)
        raise UsageError(f"--baseline {arguments.baseline}: this run would overwrite it; give another --out")
    only_collecting = bool(_ONLY_COLLECTING.intersection(arguments.pytest_arguments))
    with nullcontext() if only_collecting else claimed(arguments.out), pytest_process() as pytest:
        pytest.meanwhile = loading()(partial(importlib.import_module, "urcts.report.outputs"))
        baseline = store.load(arguments.baseline) if arguments.baseline else None
        with discovered(arguments, Tools(arguments.wrapper).slowness) as discovery:
            options = _options(arguments, discovery)
            require_devices(discovery)
            results = run(discovery, options, pytest)
            if only_collecting:
                return 0 if results.cases else 1
            with system.uninterrupted():
                from urcts.report.outputs import write_all

                baseline = baseline and _asked_of(baseline, arguments, options.selection)
                verdict = write_all(results, discovery.expectations, arguments.out, baseline)
    print(f"\n{summary(results, verdict, arguments.out)}")
    print(line(f"Report: {arguments.out / 'index.html'}"))
    return verdict.exit_code
