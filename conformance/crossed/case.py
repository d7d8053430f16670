"""Runs the search for one command, and makes its findings the failures of the running case."""

from conformance.crossed.dimensions import dimensions_of, sensible
from conformance.crossed.rows import settings
from conformance.crossed.search import MOST_CAUSES, Search
from conformance.crossed.trial import trial
from fixtures import cannot_check, goes_without, skip
from fixtures.features import Unsupported
from fixtures.session.endings import ChildDied
from fixtures.state import current_expectations, current_plan, running
from urcts.results.patterns import matches_any

#: A trial that takes this share of a case's timeout hangs. One that is made to confirm a hang has less.
_SHARE_OF_TIMEOUT = {False: 1 / 4, True: 1 / 12}
#: By device, the causes that this process has found.
_found_on = {}


def _known_settings(command, two_devices):
    """Those that the entries for this case name, as far as the command has such values."""
    case, device, dimensions = running().case, running().target.device, dimensions_of(command)
    named = [
        setting
        for entry in current_expectations().deviations
        if entry.when
        and matches_any(entry.cases, case.id)
        and entry.applies_to(device, current_plan().runtime)
        for setting in entry.when
        if all(value in dimensions.get(name, [])[1:] for name, value in setting.items())
    ]
    return sorted(
        (each for each in named if sensible(each) == each and (two_devices or "devices" not in each)), key=len
    )


def _report(causes):
    recorder, deaths = running().recorder, []
    for cause in sorted(
        causes, key=lambda cause: cause.attempt.died and cause.failure is cause.attempt.failures[-1]
    ):
        notes = [
            "" if cause.steady else "It did not fail again in the same setting.",
            cause.failure["detail"],
        ]
        failure = {**cause.failure, "detail": "\n".join(filter(None, [*notes, cause.attempt.output[-1000:]]))}
        steps = cause.attempt.steps[: cause.attempt.steps.index(cause.failure)]
        recorder.adopt(
            [*(step for step in steps if step["op"] != "failure"), {**failure, "when": cause.setting}]
        )
        deaths += [failure] if "status" in failure else []
    if deaths:
        raise ChildDied(deaths[-1]["status"], deaths[-1])


def _note_refusal(cause):
    ending = cause.attempt.ending
    if not cause.setting and ending.status == "unsupported":
        raise Unsupported(ending.feature, ending.message)
    if not cause.setting:
        skip(ending.message)
    if ending.status == "unsupported":
        goes_without(ending.feature)
    elif not ending.not_in_release:
        cannot_check(ending.message)


def check_settings(sandbox, command, two_devices):
    """With two devices, it reports only what needs them. The rest is the finding of the case for one."""
    device = running().target.device
    likely = _found_on.setdefault(device.slug, [])

    def attempt(setting, careful, explained):
        seconds = current_plan().timeout * _SHARE_OF_TIMEOUT[careful]
        made = sandbox.run(trial, command.name, setting, careful, explained, seconds=seconds, when=setting)
        for why in made.unchecked:
            cannot_check(why)
        return made

    search = Search(attempt, likely)
    search.run(
        settings(command, 3 if device.thorough else 2, two_devices), _known_settings(command, two_devices)
    )

    for cause in search.causes:
        if cause.steady and cause.setting and cause.setting not in likely:
            likely.append(cause.setting)
    if search.gave_up:
        cannot_check(f"the settings after the first {MOST_CAUSES} causes")
    for cause in search.causes:
        if not cause.failure:
            _note_refusal(cause)
    failed = [cause for cause in search.causes if cause.failure]
    if two_devices and any(cause.hides and not cause.setting for cause in failed):
        skip("the command fails in its plain setting")
    _report([cause for cause in failed if "devices" in cause.setting or not two_devices])
