"""Valid calls: queues, events, graphs and semaphores."""

from conformance.arguments.objects import device, event
from conformance.arguments.recipes import Made, Undo, Valid, result_of
from conformance.support.vulkan import Vulkan
from fixtures import OUT, needs, struct
from fixtures.memory import Host

profiling_queue = result_of("urQueueCreate", pProperties={"flags": "PROFILING_ENABLE"})
profiled_event = result_of(
    "urEnqueueMemBufferFill", hQueue=profiling_queue, phEventWaitList=None, phEvent=OUT
)
capturing = result_of("urQueueBeginGraphCaptureExp")
#: Where an adapter notes what it needs to wrap its own native queue again.
native_desc = Made(lambda caller: struct("ur_queue_native_desc_t", pNativeData=Host(caller.ur, bytes(8))))
semaphore = result_of("urBindlessImagesImportExternalSemaphoreExp")


@Made
def exported_timeline(caller):
    """Its value is 1, so that a wait for that ends at once."""
    needs("EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP")
    vulkan = Vulkan(caller.ur, caller.get(device))
    theirs, descriptor = vulkan.semaphore(timeline=True)
    vulkan.signal(theirs, 1)
    return struct("ur_exp_file_descriptor_t", fd=descriptor)


CALLS = {
    "urQueueGetNativeHandle": Valid(pDesc=native_desc),
    "urQueueCreateWithNativeHandle": Valid(
        hNativeQueue=result_of("urQueueGetNativeHandle"), pProperties={"pNext": native_desc}
    ),
    "urEventGetProfilingInfo": Valid(
        hEvent=profiled_event,
        propName="COMMAND_END",
        after=[result_of("urEventWait", phEventWaitList=[profiled_event])],
    ),
    "urEventCreateWithNativeHandle": Valid(hNativeEvent=result_of("urEventGetNativeHandle")),
    "urEventSetCallback": Valid(after=[result_of("urEventWait", phEventWaitList=[event])]),
    "urEnqueueTimestampRecordingExp": Valid(hQueue=profiling_queue, phEvent=OUT),
    "urQueueBegin*Capture*Exp": Valid(undo=Undo("urQueueEndGraphCaptureExp")),
    "urQueueEndGraphCaptureExp": Valid(after=[capturing]),
    "urQueueGetGraphExp": Valid(after=[capturing]),
    "urGraphInstantiateGraphExp": Valid(hGraph=result_of("urQueueEndGraphCaptureExp")),
    "urGraphDumpContentsExp": Valid(filePath="valid-call.dot"),
    "urBindlessImagesImportExternalSemaphoreExp": Valid(
        semHandleType="TIMELINE_FD",
        pExternalSemaphoreDesc={"pNext": exported_timeline},
        undo=Undo("urBindlessImagesReleaseExternalSemaphoreExp", hExternalSemaphore="phExternalSemaphore"),
    ),
    "urBindlessImagesReleaseExternalSemaphoreExp": Valid(hExternalSemaphore=semaphore),
    "urBindlessImagesWaitExternalSemaphoreExp": Valid(hSemaphore=semaphore, hasWaitValue=True, waitValue=1),
    "urBindlessImagesSignalExternalSemaphoreExp": Valid(
        hSemaphore=semaphore, hasSignalValue=True, signalValue=2
    ),
}
