"""Arguments in, exit code out.

Each module of `urcts.commands` is one command. Its docstring is the help text, `add_arguments(parser)`
declares the arguments and `main(arguments)` returns the exit code.
"""

import argparse
import importlib
import io
import pkgutil
import re
import sys
from collections.abc import Sequence

from urcts import __version__, commands
from urcts.cache import cache_bytecode_apart
from urcts.checkout import hand_over
from urcts.errors import UrctsError
from urcts.loading import loading
from urcts.results.text import printable


def _parser(wanted: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="urcts",
        description="The conformance suite for Unified Runtime (UR).",
        epilog="Start with `urcts devices` and `urcts run`. `urcts COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action="version", version=f"urcts {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    names = [found.name for found in pkgutil.iter_modules(commands.__path__) if found.name[0] != "_"]
    # Importing only the command that runs keeps `urcts gate` free of cffi and pytest.
    for name in [wanted] if wanted in names else names:
        module = importlib.import_module(f"urcts.commands.{name}")
        text = module.__doc__ or ""
        subparser = subparsers.add_parser(
            name, help=text.partition("\n")[0], description=text, allow_abbrev=False
        )
        module.add_arguments(subparser)
        subparser.set_defaults(main=module.main)
    return parser


def _apart(word: str) -> list[str]:
    """Our `-s` may be joined with pytest's switches, as in `-sv`."""
    return [f"-{letter}" for letter in word[1:]] if re.fullmatch("-[vxq]*s[vxq]*", word) else [word]


def _parsed(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    words = [each for word in words for each in _apart(word)]
    try:
        arguments, rest = parser.parse_known_args(words)
        if hasattr(arguments, "pytest_arguments"):
            # Our own options count after `--` too. pytest knows some of them, and would ignore them.
            arguments, rest = parser.parse_known_args([word for word in words if word != "--"])
            arguments.pytest_arguments = rest
        elif rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
    except SystemExit as refusal:
        if refusal.code and words[:1] == ["run"]:
            importlib.import_module("urcts.commands.run").retire_outputs(words)
        raise
    return arguments


def _complain(message: str) -> None:
    print(f"urcts: {printable(message)}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    cache_bytecode_apart()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack the letters of a name
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        hand_over(words)
    with loading():
        parser = _parser(words[0] if words else None)
    try:
        arguments = _parsed(parser, words)
        return int(arguments.main(arguments))
    except UrctsError as error:
        _complain(str(error))
        return error.exit_code
    except BrokenPipeError:
        return 1
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 2
    except UnicodeEncodeError as error:
        _complain(f"paths, arguments and variables must be UTF-8, and this is not: {error.object[:300]}")
        return 2
    except KeyboardInterrupt:
        _complain("interrupted")
        return 1
