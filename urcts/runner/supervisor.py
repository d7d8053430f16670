"""Starts a child process, gives it requests, and says how it died if it does.

Discovery, the executors, fresh processes and the sandbox are all such children. Each is an ordinary
`python -m`, so any tool can wrap it.
"""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import Any, Self

import msgspec

from urcts import system
from urcts.errors import UsageError
from urcts.paths import SUITE, require_room
from urcts.results.model import Status
from urcts.results.text import line, printable
from urcts.runner import evidence, sanitizer_reports, stacks
from urcts.runner.plan import Tools
from urcts.runner.serving import PAUSE, RESTART, Start, encoded, off_the_clock, this_child
from urcts.runtime import sanitizers
from urcts.runtime.binding import read_header
from urcts.runtime.locate import Installation
from urcts.runtime.recorder import RawStep, read_journal, reserve_journal
from urcts.runtime.trace import calls_in_progress

#: Serves a child that needs no collected tests.
PLAIN = "urcts.runner.serving"
#: For what is Python's work alone, such as starting.
START_SECONDS = 120.0
#: For a process to exit, or to show that its device still works.
PATIENCE = 10.0
#: How long a child must stand still in the call in which it is known to hang.
STANDSTILL = 1.5
_STANDSTILL_FOR_DEBUGGING = 5.0
#: A core file may have gigabytes.
_CORE_SECONDS = 300.0
_LONGEST_PAUSE = 2 * _CORE_SECONDS
_ECHO_SECONDS = 0.05

#: Takes the symptom that a hang would have, and says whether that one is expected.
IsExpected = Callable[[str], bool]


def _is_in_a_call(symptom: str) -> bool:
    return " in ur" in symptom


def _users_terminal() -> int | None:
    """On Windows, an xdist worker has moved its standard error away from descriptor 2."""
    return this_child[0].echo if this_child else sys.stderr.fileno()


@dataclass
class Death(Exception):
    """The child crashed or hung. With the status `failed` it exited, and a sanitizer has complained."""

    status: Status
    #: What it had recorded, and then the failures that are known only now.
    steps: list[RawStep]
    output: str

    def __reduce__(self) -> tuple[Any, ...]:
        return Death, (self.status, self.steps, self.output)

    @property
    def failure(self) -> RawStep:
        return self.steps[-1]


class Saved(msgspec.Struct):
    """What it takes to repeat a request in a process of its own."""

    module: str
    environment: dict[str, str]
    request: bytes


class Supervisor:
    """`environment` is on top of this process's, and None removes a variable."""

    def __init__(
        self,
        installation: Installation,
        tools: Tools,
        scratch: Path | str,
        environment: Mapping[str, str | None],
        module: str = PLAIN,
    ) -> None:
        self._installation, self._tools, self._module = installation, tools, module
        self._folder = Path(tempfile.mkdtemp(prefix="child-", dir=scratch))
        self._journal, self._output = self._folder / "journal", self._folder / "output"
        reserve_journal(self._journal)
        path = os.pathsep.join(map(os.path.abspath, [*sys.path, str(SUITE)]))
        merged = {**os.environ, **environment, "PYTHONPATH": path}
        self._environment = {name: value for name, value in merged.items() if value is not None}
        self._echo = _users_terminal() if tools.shows_output else None
        self._echoed = 0
        #: What it is working on, for the user who sees its output or gets its core file.
        self.subject = ""
        #: The file with its latest request, if requests are saved.
        self.saved_as = ""
        self._announcement = b""
        self._start()

    def _start(self) -> None:
        tools, installation = self._tools, self._installation
        (self._connection, theirs), (self._crashes, announcing) = Pipe(), Pipe(duplex=False)
        special = sanitizers.environment(installation.sanitizers, installation.preloads)
        special |= {"PYTHONMALLOC": "malloc"} if tools.wrapper else {}  # which a memory checker can follow
        echo = None if self._echo is None else os.dup(self._echo)
        start = Start(
            str(self._folder),
            {name: self._environment.get(name) for name in special},
            theirs.fileno(),
            None if tools.wrapper else announcing.fileno(),  # the tool has its own way with a crash
            None if echo is None else system.handle_of(echo),
            os.getpid(),
            watched=bool(tools.requests),
        )
        # A tool that traces this process follows its children by itself, and cannot be nested.
        wrapper = [] if this_child and system.is_traced() else tools.wrapper
        command = [*wrapper, *child_command(self._module, start)]
        shared = [theirs.fileno(), announcing.fileno(), *filter(None, [start.echo])]
        with theirs, announcing:
            environment = self._environment | special
            self._process = system.start(command, environment, tools.folder, self._output, shared)
        if echo:
            os.close(echo)
        #: That of Python itself, which may run behind a launcher.
        self._pid = self._process.pid
        self._program = command[0]

    def started(self) -> Self:
        """Wait until it takes requests. It must, before it is given one."""
        try:
            with off_the_clock():
                self._pid = self._answer(START_SECONDS * self._tools.slowness, "loading")
        except Death as death:
            require_room(self._folder.parent)
            how = death.failure["symptom"].removesuffix(" while loading")
            raise UsageError(
                f"{self._program} did not start a process for the cases: {how}\n{death.output}"
            ) from None
        return self

    @property
    def output(self) -> str:
        """What it has printed since the latest request."""
        return evidence.read_output(self._output)

    def steps(self) -> list[RawStep]:
        return read_journal(self._journal)

    def ask(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        seconds: float,
        is_expected: IsExpected | None = None,
        standstill: float = STANDSTILL,
        phase: evidence.Phase = "running",
    ) -> Any:
        """What a module-level function gives in the child. Raises `Death`, and is then of no more use.

        A hang that is expected is cut short, since it would cost every run a whole timeout.
        """
        return self.repeat(encoded(function, *arguments), seconds, is_expected, standstill, phase)

    def repeat(
        self,
        request: bytes,
        seconds: float,
        is_expected: IsExpected | None = None,
        standstill: float = STANDSTILL,
        phase: evidence.Phase = "running",
    ) -> Any:
        """`ask`, with a request that is encoded already."""
        self._show_output()
        os.truncate(self._output, 0)
        self._echoed = 0
        if self._tools.requests:
            self.saved_as = os.path.join(self._tools.requests, f"{time.time_ns()}-{os.getpid()}")
            saved = Saved(self._module, self._environment, request)
            Path(self.saved_as).write_bytes(pickle.dumps(saved))
        if self._tools.awaits_hang:
            is_expected, standstill = _is_in_a_call, _STANDSTILL_FOR_DEBUGGING
        with contextlib.suppress(ConnectionError):
            self._connection.send((request, self.saved_as))
        return self._answer(seconds, phase, is_expected, standstill * self._tools.slowness)

    def _answer(
        self,
        seconds: float,
        phase: evidence.Phase,
        is_expected: IsExpected | None = None,
        standstill: float = STANDSTILL,
    ) -> Any:
        deadline, before = time.monotonic() + seconds, None
        while True:
            ready = self._wait(
                [self._crashes, self._connection], min(standstill, deadline - time.monotonic())
            )
            if self._crashes in ready:
                raise self._death(self._ending(PATIENCE), phase)
            if ready:
                try:
                    answer = self._connection.recv_bytes()
                except (EOFError, ConnectionError):
                    raise self._death(self._ending(PATIENCE), phase) from None
                if answer not in (RESTART, PAUSE):
                    return pickle.loads(answer)
                deadline = time.monotonic() + (max(seconds, _LONGEST_PAUSE) if answer == PAUSE else seconds)
                continue
            steps = self.steps() if is_expected else []
            known = is_expected and steps == before and is_expected(evidence.death(steps, None)[1]["symptom"])
            if known or time.monotonic() >= deadline:
                raise self._death(None, phase)
            before = steps

    def _wait(self, pipes: list[Any], seconds: float) -> list[Any]:
        deadline = time.monotonic() + seconds
        while True:
            left = max(0, deadline - time.monotonic())
            ready = wait(pipes, left if self._echo is None else min(left, _ECHO_SECONDS))
            self._show_output(whole_lines=not ready)
            if ready or time.monotonic() >= deadline:
                return ready

    def _show_output(self, whole_lines: bool = False) -> None:
        if self._echo is None:
            return
        with self._output.open("rb") as file:
            file.seek(self._echoed if self._echoed <= os.fstat(file.fileno()).st_size else 0)
            start, news = file.tell(), file.read()
        news = news[: news.rfind(b"\n") + 1] if whole_lines else news
        first, self._echoed = not start, start + len(news)
        heading = f"\n-- {line(self.subject)}\n" if news and first and self.subject else ""
        # With a mark before each line, none can pass for the suite's own or for a command to CI.
        text = "".join(f"| {each}\n" for each in printable(evidence.as_text(news)).splitlines())
        with contextlib.suppress(OSError), open(self._echo, "wb", closefd=False) as echo:
            echo.write((heading + text).encode(errors="backslashreplace"))

    def _ending(self, seconds: float) -> int | None:
        """Its exit status, or that of the crash at which it waits. None if it does neither in time."""
        deadline = time.monotonic() + seconds * self._tools.slowness
        while (
            self._wait([self._crashes], min(0.2, deadline - time.monotonic())) or self._process.poll() is None
        ):
            text = system.read_announcement(self._crashes) if wait([self._crashes], 0) else None
            self._announcement += text or b""
            if crash := system.announced_crash(self._announcement):
                return crash
            if text == b"" or time.monotonic() >= deadline:
                break
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(max(0, deadline - time.monotonic()))
        self._show_output()
        return self._process.poll()

    def _reports(self, steps: list[RawStep]) -> list[RawStep]:
        """Those of sanitizers that the child has not recorded itself."""
        if not self._installation.sanitizers:
            return []
        functions = read_header(self._installation.header)[0].functions
        found = sanitizer_reports.failures(self._output.read_text("utf-8", errors="replace"), functions)
        known = {step.get("symptom") for step in steps}
        return [step for step in found if step["symptom"] not in known]

    def _last_stack(self, exit_status: int | None, calls: list[str]) -> stacks.Stack:
        if self._process.poll() is not None or self._tools.wrapper:
            return stacks.Stack()
        stack = stacks.take(self._pid, self._announcement if exit_status else b"", calls)
        if exit_status:
            system.complete_crash(self._pid, stack.thread, exit_status)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_CORE_SECONDS if stack.thread else PATIENCE)
        return stack

    def _death(self, exit_status: int | None, phase: evidence.Phase) -> Death:
        steps = self.steps()
        calls = calls_in_progress(steps)
        with off_the_clock():
            stack = self._last_stack(exit_status, calls)
            self._end()
        status, failure = evidence.death(steps, exit_status, phase, stacks.outermost(stack.frames, calls))
        notes = [failure["detail"], stack.lack and f"no stack: {stack.lack}", *self._keep_core_files()]
        failure |= {"detail": "\n".join(filter(None, notes)), "where": stack.where}
        failure |= {"stack": msgspec.to_builtins(stack.frames)}
        late = self._reports(steps)
        if late and exit_status == 0:  # a sanitizer ends the process so after an error that it cannot survive
            status = "failed" if phase == "exiting" else status
        else:
            late.append(failure)
        watch = {"watch": {"request": self.saved_as, "calls": {}}} if self.saved_as else {}
        death = Death(status, [*steps, *(step | watch for step in late)], self.output)
        self._remove()
        return death

    def _keep_core_files(self) -> list[str]:
        """Its folder is about to go."""
        notes = []
        for file in system.core_files(self._folder) if self._tools.cores else []:
            os.makedirs(self._tools.cores, exist_ok=True)
            kept = shutil.move(file, Path(self._tools.cores, f"core.{self._process.pid}"))
            notes.append(f"core file: gdb {sys.executable} {kept}")
        return notes

    def _end(self) -> None:
        system.end(self._process)
        self._show_output()
        self._connection.close()
        self._crashes.close()

    def _remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def kill(self) -> None:
        self._end()
        self._remove()

    def finish(self, seconds: float = PATIENCE) -> tuple[list[RawStep], str]:
        """Let it exit as an application does. Gives its steps and its output, or raises `Death`."""
        self._connection.close()
        exit_status = self._ending(seconds)
        steps, output = self.steps(), self.output
        if exit_status != 0 or self._reports(steps):
            raise self._death(exit_status, "exiting")
        self.kill()
        return steps, output


def child_command(module: str, start: Start) -> list[str]:
    """With -u, C's own output is unbuffered too, so that a crash loses none of it."""
    return [
        sys.executable,
        "-P",
        "-u",
        "-m",
        "urcts.runner.child",
        msgspec.json.encode(start).decode(),
        module,
    ]
