"""Run the suite on every device, gate the results and write the reports.

Other arguments go to pytest, such as -n 4, -k NAME, -x or a folder of conformance/.
"""

import argparse
import difflib
import os
import re
from contextlib import nullcontext, suppress
from pathlib import Path

from msgspec.structs import replace

from urcts import system
from urcts.commands._runtime_options import add_runtime_arguments, require_devices, surveyed
from urcts.errors import UsageError
from urcts.paths import SUITE, file_id
from urcts.report.folder import PREVIOUS, claimed
from urcts.report.summary import summary
from urcts.results import store
from urcts.results.columns import only_backends
from urcts.results.model import Results
from urcts.results.text import line
from urcts.runner.modes import Choice
from urcts.runner.plan import DEFAULT_MAX_CRASHES, Selection
from urcts.runner.run import Options, run
from urcts.runner.survey import Survey
from urcts.runtime.binding import read_header
from urcts.runtime.releases import spelled

_CASE_ID = re.compile(r"[^-].*\.py::\w+\[.*\]")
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


def _layers(text: str) -> list[str]:
    names = [name.strip().upper() for name in text.split(",") if name.strip().lower() not in ("", "none")]
    return [name if name.startswith("UR_LAYER_") else f"UR_LAYER_{name}" for name in names]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runtime_arguments(parser)
    add = parser.add_argument
    add("--entry-point", action="append", default=[], metavar="NAME", help="keep the cases that check it")
    add("--case", action="append", default=[], metavar="ID", help="keep this case; * is a wildcard")
    add("--cases-from", type=Path, metavar="FILE", help="keep the cases that the file lists, one a line")
    add("--layers", type=_layers, metavar="A,B", help="run everything under these layers, or under `none`")
    add("--thorough", action="store_true", help="try every triple of values, and move whole gigabytes")
    add("--shard", type=_shard, metavar="I/N", help="run one share of the cases; see `urcts merge`")
    add("--shuffle", type=_count, metavar="SEED", help="run the cases in a random order")
    add(
        "--retries",
        type=_count,
        default=5,
        metavar="N",
        help="unexpected results to rerun alone (default: 5)",
    )
    add(
        "--max-crashes", type=_count, default=DEFAULT_MAX_CRASHES, metavar="N",
        help="give up on a device after so many unexpected crashes; 0 for never (default: %(default)s)",
    )  # fmt: skip
    add(
        "--no-execution",
        action="store_true",
        help="for an --emulated driver that runs no command: skip those",
    )
    add("--baseline", type=Path, metavar="RESULTS", help="also fail cases that passed there and are lost now")
    add("--out", type=Path, default=_OUT, metavar="DIR", help="default: reports")
    parser.set_defaults(pytest_arguments=[])


def _entry_points(names: list[str], header: str) -> list[str]:
    spec, _ = read_header(header)
    for name in names:
        if not spelled(spec, name):
            close = difflib.get_close_matches(name, spec.functions, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise UsageError(f"--entry-point: this runtime has no {line(name)}.{hint}")
    return [spelled(spec, name) or name for name in names]


def _as_id(case: str) -> str:
    """The file of a case may be given by any path that the shell would follow."""
    file, colons, rest = case.partition("::")
    return file_id(Path(file).resolve()) + colons + rest if colons and os.path.isfile(file) else case


def _options(arguments: argparse.Namespace, survey: Survey) -> Options:
    cases = arguments.case + [word for word in arguments.pytest_arguments if _CASE_ID.fullmatch(word)]
    rest = [word for word in arguments.pytest_arguments if word not in cases]
    if arguments.cases_from:
        listed = arguments.cases_from.read_text(encoding="utf-8-sig", errors="replace").split()
        if not listed:
            raise UsageError(f"--cases-from {arguments.cases_from}: the file lists no case")
        cases += listed
    cases = list(map(_as_id, cases))
    files = {Path(case.partition("::")[0]) for case in cases if "::" in case}
    if outside := [
        str(file) for file in files if os.path.isfile(file) and not file.resolve().is_relative_to(SUITE)
    ]:
        rest += [*sorted(outside), str(SUITE / "conformance")]
    if arguments.no_execution and not all(target.device.emulated for target in survey.targets):
        raise UsageError("--no-execution is for --emulated drivers: on hardware it would hide bugs")
    entry_points = _entry_points(arguments.entry_point, survey.installation.header)
    selection = Selection(entry_points, cases, arguments.shard, arguments.shuffle)
    return Options(
        selection,
        arguments.layers,
        arguments.max_crashes,
        arguments.retries,
        rest,
        arguments.without_oracle,
        not arguments.no_execution,
        arguments.thorough,
    )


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
    if known.out:
        _retire(known.out, known.baseline)


def _retire(out: Path, baseline: Path | None) -> None:
    if out.is_dir():
        with suppress(UsageError), claimed(out, keep_results=_is_replaced(baseline, out)):
            pass


def main(arguments: argparse.Namespace) -> int:
    from urcts.report.outputs import write_all

    if _is_replaced(arguments.baseline, arguments.out):
        _retire(arguments.out, arguments.baseline)
        raise UsageError(f"--baseline {arguments.baseline}: this run would overwrite it; give another --out")
    only_collecting = bool(_ONLY_COLLECTING.intersection(arguments.pytest_arguments))
    with nullcontext() if only_collecting else claimed(arguments.out):
        baseline = store.load(arguments.baseline) if arguments.baseline else None
        with surveyed(arguments) as survey:
            options = _options(arguments, survey)
            require_devices(survey)
            results = run(survey, options)
            if only_collecting:
                return 0 if results.cases else 1
            with system.uninterrupted():
                baseline = baseline and _asked_of(baseline, arguments, options.selection)
                verdict = write_all(results, survey.expectations, arguments.out, baseline)
    print(f"\n{summary(results, verdict)}")
    print(line(f"Report: {arguments.out / 'index.html'}"))
    return verdict.exit_code
