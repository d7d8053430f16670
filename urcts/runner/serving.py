"""The inside of a child process: it calls the functions that its supervisor names, and answers."""

import contextlib
import importlib
import importlib.util
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import msgspec

from urcts import system
from urcts.loading import loading
from urcts.runtime.recorder import Recorder
from urcts.runtime.watching import Stop, Watcher

#: What a child may send in place of an answer: its timeout starts anew, or stops until it does.
RESTART, PAUSE = b"", b"pause"


class Start(msgspec.Struct):
    """The child's first argument, as JSON."""

    #: Has its journal and its output.
    folder: str
    #: What the variables that were only for its start had been, so that its own children do not get them.
    restored: dict[str, str | None] = {}
    #: Handles: for requests and answers, for announcing a crash, and for showing output to the user.
    connection: int | None = None
    crashes: int | None = None
    echo: int | None = None
    supervisor: int = 0
    #: It notes for each failure what a debugger needs in order to get there.
    watched: bool = False
    #: Under a debugger there is no supervisor. This file has the one request.
    replay: str = ""
    stop: Stop | None = None


def encoded(function: Callable[..., Any], *arguments: Any) -> bytes:
    """A request. The module's file goes with it, since a user's own test may lie anywhere."""
    module = sys.modules[function.__module__]
    return pickle.dumps((module.__name__, module.__file__, pickle.dumps((function, arguments))))


@cache
@loading()
def _load(name: str, file: str) -> None:
    with contextlib.suppress(ModuleNotFoundError):
        importlib.import_module(name)
        return
    parts = name.split(".")
    for parent in (".".join(parts[:count]) for count in range(1, len(parts))):
        sys.modules.setdefault(parent, ModuleType(parent))
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def called(request: bytes, *first: Any) -> Any:
    """The answer to a request, with these arguments before its own."""
    name, file, call = pickle.loads(request)
    _load(name, file)
    function, arguments = pickle.loads(call)
    return function(*first, *arguments)


@dataclass
class Child:
    start: Start
    recorder: Recorder
    connection: Any
    #: The descriptor for showing output to the user.
    echo: int | None

    def keep_alive(self) -> None:
        """Have the supervisor start this request's timeout anew."""
        if self.connection:
            self.connection.send_bytes(RESTART)

    @property
    def output(self) -> Path:
        return Path(self.start.folder, "output")


#: Holds this process, if it is a child.
this_child: list[Child] = []


@contextlib.contextmanager
def off_the_clock() -> Iterator[None]:
    """For the suite's own work, which has limits of its own and must not use up the time of a case."""
    if not this_child or not this_child[0].connection:
        yield
        return
    this_child[0].connection.send_bytes(PAUSE)
    try:
        yield
    finally:
        this_child[0].keep_alive()


def serve() -> NoReturn:
    start = msgspec.json.decode(sys.argv[1], type=Start)
    for variable, value in start.restored.items():
        os.environ.pop(variable, None)
        os.environ.update({} if value is None else {variable: value})
    os.chdir(start.folder)  # some drivers write files where they stand
    recorder = Recorder(Path(start.folder, "journal"))
    watcher = recorder.watcher = Watcher(start.stop) if start.watched else None
    connection = None if start.connection is None else system.inherited_connection(start.connection)
    echo = None if start.echo is None else system.inherited_descriptor(start.echo)
    this_child.append(Child(start, recorder, connection, echo))
    if connection is None:
        called(Path(start.replay).read_bytes())
        for failure in recorder.failures:
            print(f"urcts: {failure['symptom']}\n{failure['detail']}".strip())
        system.exit_as_c_does()

    system.die_with_parent()
    if start.crashes is not None:
        system.let_inspect(start.supervisor)
        system.wait_at_crashes(start.crashes)
    connection.send(os.getpid())
    while True:
        try:
            request, saved_as = connection.recv()
        except (EOFError, BrokenPipeError):
            system.exit_as_c_does()
        if watcher:
            watcher.request = saved_as
        connection.send(called(request))
