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
from urcts.runner.discovery import Discovery
from urcts.runner.run import Options
from urcts.runtime.binding import read_header
from urcts.runtime.releases import spelled

_CASE_ID = re.compile(r"[^-].*\.py::\w+\[.*\]")
#: The options of pytest whose value may look like a case's id. Short ones may be joined, as in `-xk`.
_TAKES_AN_ID = re.compile(r"--deselect|--ignore|--ignore-glob|-[a-z]*[km]")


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


def entry_points(patterns: list[str], discovery: Discovery) -> list[str]:
    spec, _ = read_header(discovery.installation.header)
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


def _for_deselecting(case: str) -> str:
    """pytest compares the start of its own ids, in which `@` and a device stand before the last bracket."""
    return _as_id(case)[:-1] + "@" if _CASE_ID.fullmatch(case) and "@" not in case else case


def _cases_and_others(words: list[str]) -> tuple[list[str], list[str]]:
    """The ids that stand alone among pytest's arguments, and what is left for pytest."""
    cases, others = [], []
    for before, word in zip(["", *words], words, strict=False):
        if before == "--deselect":
            others.append(_for_deselecting(word))
        elif word.startswith("--deselect="):
            others += ["--deselect", _for_deselecting(word.partition("=")[2])]
        elif _CASE_ID.fullmatch(word) and not _TAKES_AN_ID.fullmatch(before):
            cases.append(word)
        else:
            others.append(word)
    return cases, others


def options_for(
    arguments: argparse.Namespace, discovery: Discovery, cases: list[str], words: list[str]
) -> Options:
    """For a run of these cases. `words` are for pytest, apart from any case ids among them."""
    if arguments.no_execution and not all(target.device.emulated for target in discovery.targets):
        raise UsageError(
            "--no-execution is only for --emulated drivers, since on hardware it would hide bugs"
        )
    named, others = _cases_and_others(words)
    options = Options(
        layers=arguments.layers,
        pytest_arguments=others,
        without_oracle=arguments.without_oracle,
        executes=not arguments.no_execution,
        thorough=arguments.thorough,
    )
    select_cases(options, cases + named)
    return options


def select_cases(options: Options, cases: list[str]) -> None:
    """pytest has to be given the files that lie outside the suite."""
    options.selection.cases = list(map(_as_id, cases))
    files = {Path(case.partition("::")[0]) for case in options.selection.cases if "::" in case}
    if outside := [
        str(file) for file in files if os.path.isfile(file) and not file.resolve().is_relative_to(SUITE)
    ]:
        options.pytest_arguments += [*sorted(outside), str(SUITE / "conformance")]
