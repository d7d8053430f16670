"""What the tests of the validation layer share."""

from conformance.arguments.caller import Caller, is_claimed
from conformance.arguments.recipes import ADVICE
from fixtures import UrError, check
from fixtures.features import Unsupported, earned, promise_for
from fixtures.state import running
from urcts.runtime.calls import UnwrittenOutput
from urcts.runtime.launch import LAUNCH
from urcts.runtime.values import UnknownName

_refuses_valid_call = {}


def _turns_down(ur, function):
    """For a feature that no query tells of, only the valid call shows it. That is asked once."""
    name = function.name
    optional = "UNSUPPORTED_FEATURE" in function.codes or function.experimental or "GetNativeHandle" in name
    # A native handle that cannot be had has already left a placeholder.
    if not optional or name == LAUNCH or promise_for(name) or name.endswith("WithNativeHandle"):
        return False
    key = running().case.device, function.name
    if key not in _refuses_valid_call:
        _refuses_valid_call[key] = False
        try:
            with Caller(ur) as caller:
                caller.perform(function.name)
        except Unsupported:
            _refuses_valid_call[key] = True
        except UrError as error:
            _refuses_valid_call[key] = bool(earned(error))
        except UnwrittenOutput:
            pass  # the valid call's own case reports that
    return _refuses_valid_call[key]


def call_to_break(caller, name, arguments=None):
    """The valid call, with placeholders for what the device lacks. Notes if only the layer can answer."""
    call = caller.prepare(name, arguments, placeholders=True)
    if met := call.conditions_met():
        raise UnknownName(f"the valid call of {name} meets a condition for {met[0]}", ADVICE)
    if caller.placeholders or not is_claimed(name) or _turns_down(caller.ur, call.function):
        running().case.layer_only = True
    return call


def expect_refusal(ur, name, arguments, *codes):
    """`UNSUPPORTED_FEATURE` is no excuse here: it shows that the layer let the call through."""
    try:
        code = ur.result(name, **arguments)
    except UnwrittenOutput:
        code = "SUCCESS"
    if code not in codes:
        symptom = f"{name} returned {code}, expected {' or '.join(codes)}"
        check.fail(symptom, repeatable={"kind": "result", "accepted": list(codes)})
