"""Tries settings, and finds out for each failure which of its values matter.

It calls no UR. `attempt(setting, careful, explained, expected)` gives the sandbox's `Attempt` at a trial.
The last two are the symptoms that have their cause in that setting, and those that are being looked for.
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


def _symptom(key, attempt):
    return attempt.failures[-1]["symptom"] if key == _DEATH else key


class Search:
    """`likely` are the causes of other commands. They are tried first, which only saves time."""

    def __init__(self, attempt, known, likely=()):
        self._attempt, self._known, self._likely = attempt, known, list(likely)
        self.causes = []
        self.gave_up = False

    def _explained(self, setting):
        return {cause.key for cause in self.causes if cause.is_in(setting)}

    def _try(self, setting, careful, *expected):
        likely = [_symptom(cause.key, cause.attempt) for cause in self._likely if cause.is_in(setting)]
        patterns = [*expected, *likely, *self._known.symptoms(setting)]
        return self._attempt(setting, careful, self._explained(setting), patterns)

    def _smallest(self, key, setting, symptom):
        """Drop ever smaller groups of values, for as long as it still shows. None if it never shows again."""
        smallest = None

        def shows_in(fewer):
            nonlocal smallest, setting
            again = self._try(fewer, True, symptom)
            if key in _keys(again):
                smallest, setting = again, fewer
            return smallest is again

        likely = (cause.setting for cause in self._likely if cause.key == key and cause.is_in(setting))
        any(map(shows_in, list(likely)))
        group = len(setting)
        while group:
            group, names = (group + 1) // 2, sorted(setting, key=_ORDER.index)
            before = setting
            for start in range(0, len(names), group):
                if (fewer := without(setting, *names[start : start + group])) and fewer != setting:
                    shows_in(fewer)
            # One value can be needed only to keep another from hiding the failure, until that one has gone.
            group = min(group, len(setting)) if group > 1 or setting != before else 0
        return (setting, smallest) if smallest or shows_in(setting) else None

    def _examine(self, setting, careful):
        """Gives True if it found something new that ended the trial."""
        attempt = self._try(setting, careful)
        for key in _keys(attempt):
            if key in self._explained(setting):
                continue
            symptom = _symptom(key, attempt)
            values = self._known.values_for(symptom, setting) if setting else {}
            found = self._smallest(key, setting, symptom) if values is None else (values, attempt)
            if not found and not careful:
                # A command that starts too soon may show as wrong bytes in a hurry, and as early with care.
                before, ended = len(self.causes), self._examine(setting, True)
                if len(self.causes) > before:
                    return ended
            values, shown = found or (setting, attempt)
            hides = bool(found) and not shown.finished and key == _keys(shown)[-1]
            self.causes.append(Cause(key, values, shown, hides, steady=bool(found)))
            if hides:
                return True
        return False

    def run(self, settings, first=()):
        """The plain setting and `first` are tried with care, so that what is known shows each time."""
        waiting = deque([*((each, True) for each in [{}, *first]), *((each, False) for each in settings)])
        tried = []
        while waiting:
            if len(self.causes) >= MOST_CAUSES:
                self.gave_up = True
                return
            setting, careful = waiting.popleft()
            if obstacle := next((each for each in self.causes if each.hides and each.is_in(setting)), None):
                # Between them, these keep every pair of the row but those of the obstacle itself.
                waiting.extendleft((without(setting, name), False) for name in obstacle.setting)
            elif setting not in tried:
                tried.append(setting)
                if self._examine(setting, careful):
                    waiting.appendleft((setting, careful))
