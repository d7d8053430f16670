"""Run one case under gdb, and stop at its crash or hang, or in the call whose check fails.

The case runs once without the debugger, to find that call. Under the debugger nothing times out.
"""

import argparse

from urcts import system
from urcts.commands._run_options import add_case_arguments, command_line, options_for
from urcts.commands._runtime_options import add_runtime_arguments, discovered, require_devices
from urcts.errors import UsageError
from urcts.runner.debugging import debug


def add_debugger_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--symptom",
        default="",
        metavar="TEXT",
        help="of the case's failures, debug the one whose symptom has these words",
    )
    add(
        "--debugger",
        default="gdb",
        metavar="COMMAND",
        help="use this gdb, or a relative such as cuda-gdb, with any arguments of its own (default: gdb)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "case",
        nargs=1,
        metavar="CASE",
        help="a case's id, with or without the file and :: before the test's name",
    )
    add_debugger_arguments(parser)
    add_runtime_arguments(parser)
    add_case_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    return debug_case(arguments, [])


def debug_case(arguments: argparse.Namespace, pytest_arguments: list[str]) -> int:
    system.require_debugger()
    try:
        debugger = command_line(arguments.debugger)
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"--debugger: {error}") from None
    cases = [case if "::" in case else f"*::{case}" for case in arguments.case]
    with discovered(arguments) as discovery:
        options = options_for(arguments, discovery, cases, pytest_arguments)
        if len(options.selection.cases) != 1:
            raise UsageError("--debug needs one --case")
        require_devices(discovery)
        return debug(discovery, options, arguments.symptom, debugger)
