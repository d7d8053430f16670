"""Starts the process of a pytest session, which may be before there is a plan for it."""

import contextlib
import json
import subprocess
from collections.abc import Callable, Iterator

from urcts import system
from urcts.paths import SUITE

_VARIABLES = {
    # Other projects' plugins would cost time, and could rerun, skip or reorder cases.
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_ADDOPTS": "",
    "PYTEST_PLUGINS": "",
    "PYTHONOPTIMIZE": "",  # which would drop the asserts of modules that pytest does not rewrite
    "OPENBLAS_NUM_THREADS": "1",
}


class PytestProcess:
    def __init__(self, process: subprocess.Popen[bytes], ending: contextlib.ExitStack) -> None:
        self._process, self._ending = process, ending
        #: Work for this process, which is idle while pytest runs.
        self.meanwhile: Callable[[], object] = lambda: None

    def run(self, variables: dict[str, str], arguments: list[str]) -> int:
        """Gives pytest's exit code. A process runs one session, and ends with it, after Ctrl-C too."""
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as request:  # its exit code tells of a death
            request.write(json.dumps([variables, arguments]).encode())
        with self._ending:
            self.meanwhile()
            return self._process.wait()


@contextlib.contextmanager
def pytest_process(quiet: bool = False) -> Iterator[PytestProcess]:
    """pytest runs in the user's folder, where paths have their meaning, and imports nothing from it."""
    command = ["-P", str(SUITE / "fixtures" / "session" / "main.py")]
    output = subprocess.DEVNULL if quiet else None
    with contextlib.ExitStack() as ending:
        process = ending.enter_context(
            system.python(command, _VARIABLES, stdin=subprocess.PIPE, stdout=output)
        )
        yield PytestProcess(process, ending)
