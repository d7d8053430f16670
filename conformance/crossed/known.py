"""What `adapters.toml` says of a command's settings. It saves the search time, and decides no check."""

from conformance.crossed.dimensions import IMPLIED, dimensions_of, sensible
from fixtures.state import current_expectations, current_plan, running
from urcts.results.patterns import matches_any


class Known:
    def __init__(self, command, case_ids):
        device, dimensions = running().target.device, dimensions_of(command)
        implied = IMPLIED.get(command.name, {}).items()
        entries = [
            entry
            for entry in current_expectations().deviations
            if any(matches_any(entry.accepted_cases, case_id) for case_id in case_ids)
            and entry.applies_to(device, current_plan().runtime)
        ]
        #: The values that an entry names, and its symptoms.
        self._named = [
            (dict(sorted(each.items() - implied)), entry.symptoms)
            for entry in entries
            for each in entry.settings_on(device)
        ]
        self._everywhere = [symptom for entry in entries if not entry.when for symptom in entry.symptoms]
        #: Those that this command has, the smallest first.
        self.settings = [
            setting
            for setting in sorted((values for values, _ in self._named), key=len)
            if sensible(setting) == setting
            and all(value in dimensions.get(name, [])[1:] for name, value in setting.items())
        ]

    def symptoms(self, setting):
        """Patterns over what is known to go wrong in it."""
        named = (symptoms for values, symptoms in self._named if values.items() <= setting.items())
        return [*self._everywhere, *(symptom for symptoms in named for symptom in symptoms)]

    def values_for(self, symptom, setting):
        """The values to which an entry puts this symptom down, if the setting has them."""
        named = (values for values, symptoms in self._named if matches_any(symptoms, symptom))
        return next((values for values in named if values.items() <= setting.items()), None)
