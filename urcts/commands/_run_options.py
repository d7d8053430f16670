"""The options that say which cases run, and how."""

import argparse
import difflib
import os
import re
import shutil
from pathlib import Path

from urcts import system
from urcts.errors import UsageError
from urcts.paths import SUITE, file_id
from urcts.results.patterns import matches
from urcts.results.text import line
from urcts.runner.run import Options
from urcts.runner.survey import Survey
from urcts.runtime.binding import read_header
from urcts.runtime.releases import spelled

_CASE_ID = re.compile(r"[^-].*\.py::\w+\[.*\]")


def _layers(text: str) -> list[str]:
    names = [name.strip().upper() for name in text.split(",") if name.strip().lower() not in ("", "none")]
    return [name if name.startswith("UR_LAYER_") else f"UR_LAYER_{name}" for name in names]


def command_line(text: str) -> list[str]:
    """A program and its arguments, in one argument."""
    try:
        words = system.words_of(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if not words or not shutil.which(words[0]):
        raise argparse.ArgumentTypeError(f"there is no program {line(''.join(words[:1]))!r} on PATH")
    return words


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    """Those on which it depends what a case does."""
    add = parser.add_argument
    add(
        "--layers",
        type=_layers,
        metavar="A,B",
        help="run every case under these layers of the loader, or under `none`",
    )
    add(
        "--thorough",
        action="store_true",
        help="take longer: cross every three settings of a command, and move gigabytes on a CPU too",
    )
    add(
        "--no-execution",
        action="store_true",
        help="for an --emulated driver that executes nothing: skip each case at its first command",
    )


def entry_points(patterns: list[str], survey: Survey) -> list[str]:
    spec, _ = read_header(survey.installation.header)
    found = []
    for pattern in patterns:
        renamed = spelled(spec, pattern)
        names = [renamed] if renamed else [name for name in spec.functions if matches(pattern, name)]
        if not names:
            close = difflib.get_close_matches(pattern, spec.functions, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise UsageError(f"--entry-point: this runtime has no {line(pattern)}.{hint}")
        found += names
    return found


def _as_id(case: str) -> str:
    """The file of a case may be given by any path that the shell would follow."""
    file, colons, rest = case.partition("::")
    return file_id(Path(file).resolve()) + colons + rest if colons and os.path.isfile(file) else case


def options_for(arguments: argparse.Namespace, survey: Survey, cases: list[str], words: list[str]) -> Options:
    """For a run of these cases. `words` are for pytest, apart from any case ids among them."""
    if arguments.no_execution and not all(target.device.emulated for target in survey.targets):
        raise UsageError(
            "--no-execution is only for --emulated drivers, since on hardware it would hide bugs"
        )
    cases = cases + [word for word in words if _CASE_ID.fullmatch(word)]
    options = Options(
        layers=arguments.layers,
        pytest_arguments=[word for word in words if not _CASE_ID.fullmatch(word)],
        without_oracle=arguments.without_oracle,
        executes=not arguments.no_execution,
        thorough=arguments.thorough,
    )
    select_cases(options, cases)
    return options


def select_cases(options: Options, cases: list[str]) -> None:
    """pytest has to be given the files that lie outside the suite."""
    options.selection.cases = list(map(_as_id, cases))
    files = {Path(case.partition("::")[0]) for case in options.selection.cases if "::" in case}
    if outside := [
        str(file) for file in files if os.path.isfile(file) and not file.resolve().is_relative_to(SUITE)
    ]:
        options.pytest_arguments += [*sorted(outside), str(SUITE / "conformance")]
