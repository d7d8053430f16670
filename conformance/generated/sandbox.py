"""Runs the programs of a fuzz run in the sandbox, where a crash or a hang costs one program."""

from conformance.generated.execute import SETTLE, Refused, execute


def _run(ur, device, program, settle):
    """Gives the form of a call that the runtime refuses, or None."""
    try:
        execute(ur, device, program, ur.recorder.steps(), settle)
    except Refused as refusal:
        return refusal.form
    return None


def symptom_of(failed):
    """Of a process that died, its death."""
    return failed.failures[-1 if failed.died else 0]["symptom"]


class Runner:
    def __init__(self, sandbox):
        self._sandbox = sandbox
        #: The forms of the calls that the device has refused.
        self.refused = []
        #: Whether the latest program ran to its end, or to a failure.
        self.ran = False

    def run(self, program, seconds, settle=SETTLE):
        """The attempt if the program failed, or None."""
        attempt = self._sandbox.run(_run, program, settle, seconds=seconds)
        self.refused += [attempt.value] if attempt.value else []
        self.ran = not (attempt.value or attempt.ending)
        if not attempt.failures:
            return None
        if symptom_of(attempt).startswith("the test raised"):
            raise RuntimeError(attempt.failures[0]["detail"])  # the suite's own mistake
        return attempt
