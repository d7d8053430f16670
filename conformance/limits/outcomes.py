"""What a call at or past a limit may do."""

from fixtures import UrError, skip
from fixtures.features import earned
from fixtures.state import running

RULE = "INTRO, Error Handling: a call that does not do its work says so in its result"


def refusal(action, *arguments, **keywords):
    """The code with which a call of the action fails, or None. A missing feature is no refusal."""
    try:
        action(*arguments, **keywords)
    except UrError as error:
        if earned(error):
            raise
        return error.code
    return None


def needs_time():
    """For seconds of work on a CPU, which a GPU does at once."""
    target = running().target
    if (target.is_cpu or target.device.emulated) and not target.device.thorough:
        skip("takes long on a CPU, so it needs --thorough")
