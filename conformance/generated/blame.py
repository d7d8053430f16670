"""Which call is to blame for a failure."""

import numpy as np

from conformance.generated import model
from conformance.generated.schedule import FINISH, WAIT, effects, flattened, schedule

#: Trying other orders takes cubic time. Shrinking brings a program below this.
_MOST_TO_REORDER = 8


def _overtaker(program, commands, seen):
    """The command whose running too soon would explain every byte."""
    for late, call in enumerate(commands):
        for early in range(late):
            order = [*commands[:early], call, *commands[early:late], *commands[late + 1 :]]
            other = model.after(program, [each.step for each in order])
            if all(np.array_equal(other.bytes[root], data) for root, data in seen.items()):
                return call
    return None


def for_bytes(program, calls, expected, seen):
    """The call and the complaint, given the final model and the bytes that were `seen` in each allocation."""
    commands = effects(calls)
    if len(commands) <= _MOST_TO_REORDER and (call := _overtaker(program, commands, seen)):
        return call, "ran before a command that it depends on"
    wrong = {root: (data != expected.bytes[root]).astype(np.uint8) for root, data in seen.items()}
    guilty = None
    for call in reversed(commands):
        target = call.step.target
        if model.writes(call.step) and program.root(target.memory) in wrong:
            window = expected.window(call.step, target, wrong[program.root(target.memory)])
            guilty = call if window.any() else guilty
            window[:] = 0
    if guilty:
        return guilty, "left the wrong bytes"
    damaged = {root for root, marks in wrong.items() if marks.any()}
    near = [call for call in commands if any(program.root(p.memory) in damaged for p in call.step.places)]
    return (near or commands)[-1], "changed bytes outside its range"


def for_symptom(program, symptom):
    """The call that the symptom of a shrunk program is due to.

    That is an early release, if the program still needs one; or else the call that the symptom names. A death
    while waiting, or outside the program's calls, is put down to the last command.
    """
    calls = flattened(schedule(program))
    named = [call for call in calls if call.function in symptom.split()]
    releases = [call for call in calls if call.releases]
    exact = [call for call in named if symptom.endswith(f"({call.label})")]
    acting = [call for call in named if call.function not in (WAIT, FINISH) or symptom.startswith("ur")]
    suspects = [call for call in named if call.releases] or releases or exact or acting
    return (suspects or [call for call in calls if call.step])[-1]
