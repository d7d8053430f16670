"""Arguments that the commands over stored results share."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from urcts.errors import UsageError
from urcts.results import expectations
from urcts.results.model import Results
from urcts.results.toml_source import nearest

RESULTS_HELP = "a results.json, .json.gz or .json.xz, or the folder that holds it"
BASELINE_HELP = (
    "also fail if a case passed in these earlier results and is now unsupported, skipped or missing"
)
_BACKENDS = ["opencl", "level_zero", "cuda", "hip", "native_cpu"]


def add_expectations(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--expectations",
        type=expectations.path_of,
        action="append",
        default=[],
        metavar="FILE",
        help="read the known deviations from this file; `shipped` names the suite's own adapters.toml, "
        "which is the default; may be repeated",
    )


def add_no_untriaged(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-untriaged",
        action="store_true",
        help="fail the gate while an entry from `urcts expect` is still marked untriaged",
    )


def load_expectations(arguments: argparse.Namespace) -> expectations.Expectations:
    known = expectations.load(*arguments.expectations)
    known.allows_untriaged = not getattr(arguments, "no_untriaged", False)
    return known


def add_summary(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--summary",
        type=Path,
        metavar="FILE",
        help="append a summary in Markdown to this file, such as $GITHUB_STEP_SUMMARY",
    )


def append_summary(file: Path, markdown: str) -> None:
    with file.open("a", encoding="utf-8") as stream:
        stream.write(markdown + "\n")


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        action="append",
        default=[],
        metavar="NAME",
        help="look only at this backend; may be repeated",
    )


def check_backends(names: Sequence[str], runs: Iterable[Results]) -> None:
    known = {*_BACKENDS, *(device.backend for run in runs for device in run.devices)}
    for name in names:
        if name not in known:
            raise UsageError(f"there is no backend {name!r}; did you mean {nearest(name, known)!r}?")
