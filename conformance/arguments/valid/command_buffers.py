"""Valid calls: command buffers."""

from conformance.arguments.objects import device
from conformance.arguments.recipes import Made, Valid, result_of
from fixtures import OUT, needs, supports, unsupported

UPDATES = "COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP"
EVENTS = "COMMAND_BUFFER_EVENT_SUPPORT_EXP"

updatable = Made(lambda caller: supports(UPDATES))
filled = result_of("urCommandBufferAppendMemBufferFillExp")
finalized = result_of("urCommandBufferFinalizeExp")


def _finalized_launch(caller, **outputs):
    appended = caller.perform("urCommandBufferAppendKernelLaunchExp", {"phCommand": OUT, **outputs})
    caller.get(finalized)
    return appended["phCommand"]


@Made
def command(caller):
    needs(UPDATES)
    return _finalized_launch(caller)


@Made
def command_with_events(caller):
    needs(UPDATES, EVENTS)
    if "EVENTS" not in caller.ur.info(caller.get(device), UPDATES):
        unsupported("EVENTS", "the device cannot update events")
    return _finalized_launch(caller, phEvent=OUT)


CALLS = {
    "urCommandBufferCreateExp": Valid(pCommandBufferDesc={"isUpdatable": updatable}),
    "urCommandBufferAppend*": Valid(
        only_with={"phEventWaitList": EVENTS, "phEvent": EVENTS, "phCommand": UPDATES}
    ),
    "urCommandBufferAppendNativeCommandExp": Valid(
        hChildCommandBuffer=result_of("urCommandBufferCreateExp", pCommandBufferDesc={})
    ),
    "urEnqueueCommandBufferExp": Valid(after=[filled, finalized]),
    "urCommandBufferEnqueueExp": Valid(after=[filled, finalized]),
    "urCommandBuffer*": Valid(hCommand=command),
    "urCommandBufferUpdateKernelLaunchExp": Valid(pUpdateKernelLaunch={"hCommand": command, "newWorkDim": 3}),
    "urCommandBufferUpdate*Event*Exp": Valid(hCommand=command_with_events),
    "urCommandBufferReleaseCommandExp": Valid(after=[result_of("urCommandBufferRetainCommandExp")]),
}
