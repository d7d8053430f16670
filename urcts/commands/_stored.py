"""Arguments that the commands over stored results share."""

import argparse
from collections.abc import Iterable, Sequence

from urcts.errors import UsageError
from urcts.results import expectations
from urcts.results.model import Results
from urcts.results.toml_source import nearest

RESULTS_HELP = "a results.json, .json.gz or .json.xz, or the folder that holds it"
_BACKENDS = ["opencl", "level_zero", "cuda", "hip", "native_cpu"]


def add_expectations(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--expectations",
        type=expectations.path_of,
        action="append",
        default=[],
        metavar="FILE",
        help="the known deviations, or `shipped` for the suite's own, which are the default; may be repeated",
    )


def add_no_untriaged(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-untriaged", action="store_true", help="fail the gate while an entry is still untriaged"
    )


def load_expectations(arguments: argparse.Namespace) -> expectations.Expectations:
    known = expectations.load(*arguments.expectations)
    known.allows_untriaged = not getattr(arguments, "no_untriaged", False)
    return known


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", action="append", default=[], help="only this backend; may be repeated")


def check_backends(names: Sequence[str], runs: Iterable[Results]) -> None:
    known = {*_BACKENDS, *(device.backend for run in runs for device in run.devices)}
    for name in names:
        if name not in known:
            raise UsageError(f"there is no backend {name!r}; did you mean {nearest(name, known)!r}?")
