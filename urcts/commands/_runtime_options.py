"""The options of every command that loads a runtime."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from urcts import system
from urcts.commands import _stored
from urcts.errors import NoRuntimeError
from urcts.results.text import line
from urcts.runner.discovery import Discovery
from urcts.runner.modes import Choice
from urcts.runner.plan import DEFAULT_TIMEOUT
from urcts.runtime.binding import read_header
from urcts.runtime.locate import locate


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 86400:
            return float(text)
    raise argparse.ArgumentTypeError("must be a number of seconds, more than 0 and at most 86400")


def add_runtime_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--backend",
        action="append",
        default=[],
        metavar="NAME",
        help="use only this backend, such as opencl or cuda, which must then be present; may be repeated",
    )
    add(
        "--device",
        action="append",
        default=[],
        metavar="ID",
        help="use only the device with this id, as `urcts devices` lists it; may be repeated",
    )
    add(
        "--mode",
        action="append",
        default=[],
        metavar="NAME",
        help="run the adapters in this mode of adapters.toml, or in `all` of theirs; may be repeated",
    )
    add(
        "--runtime",
        type=Path,
        metavar="DIR",
        help="test the UR in this build tree, install prefix, oneAPI folder or virtual environment",
    )
    add(
        "--loader",
        type=Path,
        metavar="FILE",
        help="test this libur_loader, or this library that forwards to one",
    )
    add(
        "--header",
        type=Path,
        metavar="FILE",
        help="read this ur_api.h, if that of the loader is not found by itself",
    )
    add("--label", default="", metavar="TEXT", help="call the build this in the results")
    add(
        "--without-oracle",
        action="store_true",
        help="skip the cases that need the backend's native API or its compiler",
    )
    _stored.add_expectations(parser)
    add(
        "--emulated",
        action="append",
        default=[],
        metavar="BACKEND",
        help="mark this backend's devices as not real, for a simulator of your own",
    )
    add(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help="count a case as hung after this time (default: 60, and 600 under a wrapper)",
    )


def _backends_of(header: str) -> list[str]:
    enums = read_header(header)[0].enums
    declared = enums.get("ur_backend_t") or enums.get("ur_adapter_backend_t")
    return [name.lower() for name in declared.members] if declared else []


def require_devices(discovery: Discovery) -> None:
    """With nothing to run, say why. With something, it runs, and the gate reports what is absent."""
    if not discovery.targets and not discovery.process_outcomes:
        reasons = [line(f"  {a.adapter}: {a.reason}. {a.remedy}") for a in discovery.absent]
        raise NoRuntimeError("\n".join(["no device was found", *reasons]))


@contextmanager
def discovered(arguments: argparse.Namespace, slowness: float = 1) -> Iterator[Discovery]:
    """Discover the devices that the arguments ask for. The discovery's folder lasts as long as the block.

    `slowness` multiplies the default timeout.
    """
    expected = _stored.load_expectations(arguments)
    choice = Choice(arguments.mode, arguments.device)
    choice.check(expected.adapters)
    installation = locate(arguments.runtime, arguments.loader, arguments.header)
    _stored.check_backends(
        arguments.backend + arguments.emulated, expected, _backends_of(installation.header)
    )
    timeout = arguments.timeout or DEFAULT_TIMEOUT * slowness
    with (
        system.termination_interrupts(),
        tempfile.TemporaryDirectory(prefix="urcts-", ignore_cleanup_errors=True) as folder,
    ):
        asked = arguments.backend, arguments.emulated, choice, line(arguments.label, 100)
        discovery = Discovery(installation, expected, Path(folder), timeout, *asked)
        for note in discovery.notes:
            print(f"urcts: {line(note)}", file=sys.stderr, flush=True)
        yield discovery
