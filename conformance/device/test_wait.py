"""urDeviceWaitExp."""

from fixtures import OUT, check, checks, needs, pattern


@checks("urDeviceWaitExp", says="Synchronizes with all queues on the device")
def test_waits_for_every_queue(ur, context, device, memory, hold):
    needs("DEVICE_WAIT_SUPPORT_EXP")
    source, targets = memory.buffer(pattern(100)), [memory.buffer(100) for _ in range(3)]
    queues = [ur.urQueueCreate(context, device) for _ in targets]
    ur.urDeviceWaitExp(device)  # with nothing to wait for
    held = hold()
    events = [
        ur.urEnqueueMemBufferCopy(queue, source, target, 0, 0, 100, phEventWaitList=[held], phEvent=OUT)
        for queue, target in zip(queues, targets, strict=True)
    ]

    held.let_go_after(0.03)
    ur.urDeviceWaitExp(device)

    check(not held.active, "it returns while commands are held back")
    for event, target in zip(events, targets, strict=True):
        check.equal(ur.info(event, "COMMAND_EXECUTION_STATUS"), "COMPLETE", "a command is not complete")
        target.expect(pattern(100))
