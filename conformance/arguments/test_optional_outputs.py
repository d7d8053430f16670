"""Each entry point's valid call with no layer: its optional outputs null, each set alone, and all set."""

import pytest

from conformance.arguments import objects
from conformance.arguments.call import optional_outputs
from conformance.arguments.caller import Caller, has_answer, needs_claim
from conformance.arguments.tables import recipe
from fixtures import check, checks, current_spec, supports, variation


def settable(function):
    row = recipe(function.name)
    names = [
        parameter.name for parameter in optional_outputs(function) if parameter.name not in row.arguments
    ]
    return [name for name in names if name not in row.only_with or supports(row.only_with[name])]


def choices(function):
    names = settable(function)
    nothing = [] if has_answer(function) else [()]
    return list(dict.fromkeys([*nothing, *((name,) for name in names), tuple(names)]))


def claim(function):
    """Outputs that only some devices may set are claimed by the tests of their own area."""
    gated = recipe(function.name).only_with
    quotations = [f"{p.name}: {p.doc}" for p in optional_outputs(function) if p.name not in gated]
    return [checks(function.name), *([checks(function.name, says=quotations)] if quotations else [])]


entry_points = [pytest.param(f.name, marks=claim(f)) for f in current_spec().functions.values()]


def check_event(caller, call, event):
    ur = caller.ur
    if "hQueue" not in call.arguments:  # only a submission signals the event of a command
        ur.urCommandBufferFinalizeExp(call.arguments["hCommandBuffer"])
        queue = caller.get(objects.queue)
        ur.urEnqueueCommandBufferExp(hQueue=queue, hCommandBuffer=call.arguments["hCommandBuffer"])
        ur.urQueueFinish(queue)
    ur.urEventWait(phEventWaitList=[event])
    check.equal(
        ur.info(event, "COMMAND_EXECUTION_STATUS"), "COMPLETE", "the event is not complete after a wait"
    )
    check.equal(ur.info(event, "CONTEXT"), caller.get(objects.context), "the event is of another context")
    check(
        event not in (call.arguments.get("phEventWaitList") or []) or ur.info(event, "REFERENCE_COUNT") > 1,
        "the event is one of the wait list, and was not retained",
    )
    ur.urEventRelease(event)


def check_output(caller, call, parameter):
    name, output = call.function.name, call.arguments[parameter]
    again = {"kind": "unwritten", "fn": name, "parameter": parameter}
    if not check(output.written, f"{name} succeeded and left {parameter} unwritten", again=again):
        return
    value = output.value
    if parameter == "pPropValue":
        check(getattr(value, "known", True), f"{name} gave a value that the header lacks", value)
    elif parameter == "pPropSizeRet" and call.arguments["pPropValue"]:
        check.equal(value, call.arguments["pPropValue"].size, f"{name} gave a size that is not the type's")
    elif output.ctype.endswith("sync_point_t"):
        return  # any number may be one
    elif check(value, f"{name} succeeded and left {parameter} null or zero") and parameter == "phEvent":
        check_event(caller, call, value)


@pytest.mark.parametrize("name", entry_points)
def test_null_and_set(ur, name):
    function = ur.spec.functions[name]
    needs_claim(name)
    for outputs in choices(function):
        with variation(f"set: {', '.join(outputs) or 'none'}"), Caller(ur) as caller:
            call = caller.prepare(name, outputs=outputs)
            if call.conditions_met():  # the header demands one of the outputs that are left out
                continue
            caller.run(call)
            for parameter in outputs:
                check_output(caller, call, parameter)
