"""Runs programs in a child process, and forks another when one crashes or hangs.

The process that makes a `Sandbox` must not have loaded UR.
"""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from conformance.generated.execute import SETTLE, Refused, execute
from fixtures import state
from fixtures.features import Skipped, Unsupported
from fixtures.process import this_process
from fixtures.session import forking
from urcts.runner import evidence
from urcts.runtime.recorder import Recorder, read_journal, reserve_journal

#: For loading the runtime, which a program's time limit does not cover.
_START_SECONDS = 60
#: For a process that has closed its pipe to finish dying.
_DEATH_SECONDS = 10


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


def _serve(connection, folder):
    forking.become({}, folder / "output")
    case, target = state.running().case, state.running().target
    recorder = Recorder(folder / "journal")
    state.begin(state.Running(case, target, recorder))
    process = this_process()
    device = process.device_for_case(target)
    prologue = recorder.steps()
    connection.send(None)
    while True:
        program, settle = connection.recv()
        os.ftruncate(2, 0)
        refused = None
        try:
            execute(process.ur, device, program, prologue, settle)
        except Refused as refusal:
            refused = refusal.form
        except (Skipped, Unsupported):
            refused = []
        forking.flush_output()
        connection.send((refused, recorder.steps() if recorder.failures else None, recorder.called))
        if recorder.failures:
            connection.send(not process.trouble(target))


class Sandbox:
    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="sandbox-", dir=state.current_plan().folder))
        self._child = None
        #: The forms of the calls that the device has refused.
        self.refused = []
        #: Whether the latest program ran to its end, or to a failure.
        self.ran = False

    def _start(self):
        reserve_journal(self._folder / "journal")
        self._child = forking.Child(lambda connection: _serve(connection, self._folder))
        try:
            self._receive(_START_SECONDS)
        except (EOFError, OSError) as error:
            raise AssertionError(
                f"the runtime does not start: {self._crash_report(error).symptom}"
            ) from error

    def _receive(self, seconds):
        if not self._child.connection.poll(seconds):
            raise TimeoutError
        return self._child.connection.recv()

    def stop(self):
        if self._child:
            self._child.wait(0)
        self._child = None

    def _output(self):
        return evidence.read_output(self._folder / "output")

    def _crash_report(self, error):
        child, self._child = self._child, None
        exit_status = child.wait(0 if isinstance(error, TimeoutError) else _DEATH_SECONDS)
        output = self._output()
        if exit_status == 1 and "Traceback (most recent call last)" in output:
            raise RuntimeError(output)  # the suite's own mistake, and no finding
        steps = read_journal(self._folder / "journal")
        status, failure = evidence.death(steps, exit_status)
        return Failed(status, [*steps, failure], output)

    def run(self, program, seconds, settle=SETTLE):
        """How the program failed, or None."""
        if not self._child:
            self._start()
        self.ran = True
        try:
            self._child.connection.send((program, settle))
            refused, steps, called = self._receive(seconds)
        except (EOFError, OSError) as error:
            return self._crash_report(error)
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
