"""An installed `urcts` that is used in a checkout hands over to it, so that the edited files run."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from urcts import system
from urcts.paths import SUITE

_PARTS = ("urcts/cli.py", "fixtures/session/plugin.py", "conformance", "adapters.toml")


def _around(path: Path) -> Path | None:
    """Like git, it takes no folder of another user, who could have put it above this one."""
    for folder in [path, *path.parents]:
        if all((folder / part).exists() for part in _PARTS):
            return folder if system.is_trusted(folder) else None
    return None


def hand_over(words: Sequence[str]) -> None:
    """Replace this process, if the tests that it is given, or else its folder, lie in another checkout."""
    named = [
        Path(word.partition("::")[0])
        for word in words
        if words[0] in ("run", "debug") and "conformance" in word
    ]
    places = [*(path.resolve() for path in named if os.path.exists(path)), Path.cwd()]
    checkout = next(filter(None, map(_around, places)), SUITE)
    if checkout != SUITE:
        print(f"urcts: using the checkout in {checkout}", file=sys.stderr, flush=True)
        search_path = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-P", "-c", _MAIN, *words]
        system.become(command, {**os.environ, "PYTHONPATH": search_path})


_MAIN = "import sys, urcts.cli; sys.exit(urcts.cli.main(sys.argv[1:]))"
