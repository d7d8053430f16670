"""Runs programs in a child process, and starts another when one crashes or hangs."""

import multiprocessing
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from conformance.generated.execute import Refused, execute
from fixtures import state
from fixtures.features import Skipped, Unsupported
from fixtures.process import device_step, this_process
from urcts.runner import evidence, processes
from urcts.runtime.recorder import Recorder, read_journal

#: For loading the runtime, which a program's time limit does not cover.
_START_SECONDS = 60


@dataclass
class Failed:
    status: str
    steps: list
    output: str

    @property
    def symptom(self):
        """Of a process that died, its death."""
        failures = [step["symptom"] for step in self.steps if step["op"] == "failure"]
        return failures[0 if self.status == "failed" else -1]


def _serve(pipe, folder, case, target):
    processes.die_with_parent()
    output = os.open(folder / "output", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.chdir(folder)
    recorder = Recorder(folder / "journal")
    state.begin(state.Running(case, target, recorder))
    process = this_process()
    handles = process.handles(target)
    prologue = [device_step(target, handles)]
    pipe.send(None)
    while True:
        program = pipe.recv()
        os.ftruncate(output, 0)
        refused = None
        try:
            execute(process.ur, handles.device, program, prologue)
        except Refused as refusal:
            refused = refusal.form
        except (Skipped, Unsupported):
            refused = []
        pipe.send((refused, recorder.steps() if recorder.failures else None, recorder.called))
        if recorder.failures:
            pipe.send(process.is_healthy(target))


class Sandbox:
    def __init__(self):
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["fixtures.fresh_preload", __name__])
        self._folder = Path(tempfile.mkdtemp(prefix="sandbox-", dir=state.current_plan().folder))
        self._child = self._pipe = None
        #: The forms of the calls that the device has refused.
        self.refused = []
        #: Whether the latest program ran to its end, or to a failure.
        self.ran = False

    def _start(self):
        running = state.running()
        self._pipe, other_end = self._context.Pipe()
        self._child = self._context.Process(
            target=_serve, args=(other_end, self._folder, running.case, running.target)
        )
        self._child.start()
        other_end.close()
        try:
            self._receive(_START_SECONDS)
        except (EOFError, OSError) as error:
            raise AssertionError(f"the runtime does not start: {self._autopsy().symptom}") from error

    def _receive(self, seconds):
        if not self._pipe.poll(seconds):
            raise TimeoutError
        return self._pipe.recv()

    def stop(self):
        if self._child:
            self._child.kill()
            self._child.join()
            self._pipe.close()
            self._child = None

    def _output(self):
        return evidence.read_output(self._folder / "output")

    def _autopsy(self):
        self._child.join(0.5)
        exit_status = self._child.exitcode
        self.stop()
        steps = read_journal(self._folder / "journal")
        status, failure = evidence.death(steps, exit_status)
        return Failed(status, [*steps, failure], self._output())

    def run(self, program, seconds):
        """How the program failed, or None."""
        if not self._child:
            self._start()
        self.ran = True
        try:
            self._pipe.send(program)
            refused, steps, called = self._receive(seconds)
        except (EOFError, OSError):
            return self._autopsy()
        for function, codes in called.items():
            state.running().recorder.called.setdefault(function, set()).update(codes)
        if refused is not None:
            self.ran = False
            self.refused += [refused] if refused else []
        if not steps:
            return None
        failed = Failed("failed", steps, self._output())
        try:
            healthy = self._receive(seconds)
        except (EOFError, OSError):
            healthy = False
        if not healthy:
            self.stop()
        return failed
