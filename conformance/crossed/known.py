"""What `adapters.toml` says of a command's settings. It saves the search time, and decides no check."""

from msgspec.structs import replace

from conformance.crossed.dimensions import IMPLIED, dimensions_of, sensible
from fixtures.state import current_expectations, current_plan, running
from urcts.results.patterns import matches_any


class Known:
    def __init__(self, command, case_ids):
        device, dimensions = running().target.device, dimensions_of(command)
        implied = IMPLIED.get(command.name, {}).items()
        self._entries = [
            replace(entry, when=[dict(sorted(each.items() - implied)) for each in entry.when])
            for entry in current_expectations().deviations
            if any(matches_any(entry.cases, case_id) for case_id in case_ids)
            and entry.applies_to(device, current_plan().runtime)
        ]
        named = [setting for entry in self._entries for setting in entry.when]
        #: Those that this command has, the smallest first.
        self.settings = [
            setting
            for setting in sorted(named, key=len)
            if sensible(setting) == setting
            and all(value in dimensions.get(name, [])[1:] for name, value in setting.items())
        ]

    def symptoms(self, setting):
        """Patterns over what is known to go wrong in it."""
        return [
            symptom for entry in self._entries if entry.applies_when(setting) for symptom in entry.symptoms
        ]

    def values_for(self, symptom, setting):
        """The values to which an entry puts this symptom down, if the setting has them."""
        named = (
            each for entry in self._entries if matches_any(entry.symptoms, symptom) for each in entry.when
        )
        return next((each for each in named if each.items() <= setting.items()), None)
