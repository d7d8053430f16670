"""Moves bytes at addresses that `memory` did not make."""


def store(memory, address, data):
    memory.ur.urEnqueueUSMMemcpy(memory.queue, False, address, memory.host(data), data.nbytes)
    memory.ur.urQueueFinish(memory.queue)


def expect_at(memory, address, data, symptom):
    host = memory.host(data.nbytes)
    memory.ur.urEnqueueUSMMemcpy(memory.queue, False, host, address, host.size)
    memory.ur.urQueueFinish(memory.queue)
    return host.expect(data, symptom)
