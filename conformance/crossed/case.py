"""Runs the search for one command, and makes the causes that it finds the failures of the running case."""

from functools import partial

from conformance.crossed.dimensions import IMPLIED
from conformance.crossed.known import Known
from conformance.crossed.rows import settings
from conformance.crossed.search import MOST_CAUSES, Search
from conformance.crossed.trial import trial
from fixtures import cannot_check, goes_without, skip
from fixtures.session.endings import ChildDied, pass_on
from fixtures.state import current_plan, running
from urcts.results.model import Failure
from urcts.results.patterns import matches_any

#: A trial that takes this share of a case's timeout hangs.
_SHARE_OF_TIMEOUT = 1 / 4
#: By device, the causes that this process has found.
_found_on = {}


def _report(causes, implied):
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
            [
                *(step for step in steps if step["op"] != "failure"),
                {**failure, "when": cause.setting | implied},
            ]
        )
        deaths += [failure] if "status" in failure else []
    if deaths:
        raise ChildDied(deaths[-1]["status"], deaths[-1])


def _note_refusal(cause):
    ending = cause.attempt.ending
    if not cause.setting:
        pass_on(ending)
    if ending.status == "unsupported" and ending.feature.startswith("ur") and len(cause.setting) > 1:
        goes_without(Failure(f"{ending.feature} is refused", when=cause.setting).text)
    elif ending.status == "unsupported":
        goes_without(ending.feature)
    elif not ending.not_in_release:
        cannot_check(ending.message)


def check_settings(sandbox, command, two_devices):
    """With two devices, it reports only what needs them. The rest is for the case of one device."""
    device = running().target.device
    likely = _found_on.setdefault(device.slug, {})

    def attempt(setting, careful, explained, expected):
        arguments = command.name, setting, careful, explained, expected
        seconds = current_plan().timeout * _SHARE_OF_TIMEOUT
        made = sandbox.run(trial, *arguments, seconds=seconds, is_expected=partial(matches_any, expected))
        for why in made.unchecked:
            cannot_check(why)
        return made

    own = running().case.id
    known = Known(command, {own, own.replace("test_in_a_context_of_two", "test_on_one_device")})
    search = Search(attempt, known, likely.values())
    first = [setting for setting in known.settings if ("devices" in setting) == two_devices]
    search.run(settings(command, 3 if device.thorough else 2, two_devices), first)

    for cause in search.causes:
        if cause.steady and cause.setting:
            likely[cause.key, frozenset(cause.setting.items())] = cause
    if search.gave_up:
        cannot_check(f"the settings after the first {MOST_CAUSES} causes")
    for cause in search.causes:
        if not cause.failure:
            _note_refusal(cause)
    failed = [cause for cause in search.causes if cause.failure]
    if two_devices and any(cause.hides and not cause.setting for cause in failed):
        skip("the command fails in its plain setting")
    _report(
        [cause for cause in failed if "devices" in cause.setting or not two_devices],
        IMPLIED.get(command.name, {}),
    )
