"""Tries settings, and finds out for each failure which of its values matter.

It calls no UR. `attempt(setting, careful, explained)` runs one trial, and gives a sandbox's `Attempt`.
"""

from collections import deque
from dataclasses import dataclass

from conformance.crossed.dimensions import COMMON, OWN, without

#: So many causes in one case mean that something is broken throughout.
MOST_CAUSES = 24
_ORDER = [*COMMON, *OWN]
_DEATH = "death"


@dataclass
class Cause:
    #: A symptom, `_DEATH` for any crash or hang, or the message of a refusal.
    key: str
    #: The values without any one of which it does not show.
    setting: dict
    attempt: object
    #: It ends its trial, so that it hides what the other values of a row would show.
    hides: bool
    #: False if the same setting did not fail again. Then no value has been ruled out.
    steady: bool = True

    @property
    def failure(self):
        """Its step. None for a refusal."""
        if self.key == _DEATH:
            return self.attempt.failures[-1]
        return next((step for step in self.attempt.failures if step["symptom"] == self.key), None)

    def is_in(self, setting):
        return self.setting.items() <= setting.items()


def _keys(attempt):
    """What it showed, in order. If it did not finish, the last of them ended it."""
    symptoms = [step["symptom"] for step in attempt.failures]
    if attempt.died:
        return [*symptoms[:-1], _DEATH]
    return symptoms + ([attempt.ending.message] if attempt.ending else [])


class Search:
    """`likely` are settings that have been causes elsewhere. They are tried first, which only saves time."""

    def __init__(self, attempt, likely=()):
        self._attempt, self._likely = attempt, list(likely)
        self.causes = []
        self.gave_up = False

    def _explained(self, setting):
        return {cause.key for cause in self.causes if cause.is_in(setting)}

    def _shows(self, key, setting):
        attempt = self._attempt(setting, True, self._explained(setting))
        return attempt if key in _keys(attempt) else None

    def _smallest(self, key, setting, attempt):
        """Drop ever smaller groups of values, for as long as it still shows. None if it never shows again."""
        smallest = None
        for likely in self._likely:
            if likely.items() < setting.items() and (again := self._shows(key, likely)):
                smallest, setting = again, likely
                break
        group = len(setting)
        while group:
            group, names = (group + 1) // 2, sorted(setting, key=_ORDER.index)
            for start in range(0, len(names), group):
                fewer = without(setting, *names[start : start + group])
                if fewer and fewer != setting and (again := self._shows(key, fewer)):
                    smallest, setting = again, fewer
            group = min(group, len(setting)) if group > 1 else 0
        smallest = smallest or self._shows(key, setting)
        return smallest and (setting, smallest)

    def _examine(self, setting, known=False):
        """Gives True if it found something new that ended the trial. What is `known` needs no search."""
        attempt = self._attempt(setting, known, self._explained(setting))
        for key in _keys(attempt):
            if key in self._explained(setting):
                continue
            found = (setting, attempt) if known else self._smallest(key, setting, attempt)
            values, shown = found or (setting, attempt)
            hides = bool(found) and not shown.finished and key == _keys(shown)[-1]
            self.causes.append(Cause(key, values, shown, hides, steady=bool(found)))
            if hides:
                return True
        return False

    def run(self, settings, known=()):
        """`known` are the settings of known causes. They go first, so that each shows once, and alone."""
        waiting = deque(
            [({}, True), *((each, True) for each in known), *((each, False) for each in settings)]
        )
        tried = []
        while waiting:
            if len(self.causes) >= MOST_CAUSES:
                self.gave_up = True
                return
            setting, is_known = waiting.popleft()
            if obstacle := next(
                (cause for cause in self.causes if cause.hides and cause.is_in(setting)), None
            ):
                # Between them, these keep every pair of the row but those of the obstacle itself.
                waiting.extendleft((without(setting, name), False) for name in obstacle.setting)
            elif setting not in tried:
                tried.append(setting)
                if self._examine(setting, is_known):
                    waiting.appendleft((setting, is_known))
