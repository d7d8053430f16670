"""The arguments that name stored results, known deviations and backends."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from urcts.errors import UsageError
from urcts.results import expectations
from urcts.results.text import line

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
    parser.set_defaults(no_untriaged=False)


def add_no_untriaged(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-untriaged",
        action="store_true",
        help="fail the gate while an entry from `urcts expect` is still marked untriaged",
    )


def load_expectations(arguments: argparse.Namespace) -> expectations.Expectations:
    known = expectations.load(*arguments.expectations)
    known.allows_untriaged = not arguments.no_untriaged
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


def check_backends(names: list[str], known: expectations.Expectations, others: Iterable[str]) -> None:
    """`others` are the backends of a header or of results, which need no table in adapters.toml."""
    backends = sorted({*_BACKENDS, *(table.backend for table in known.adapters.values()), *others})
    for name in names:
        if name not in backends:
            raise UsageError(line(f"there is no backend {name!r}; choose from {', '.join(backends)}"))
