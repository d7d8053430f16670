"""Events of commands that ended abnormally."""

import pytest

from conformance.order.bench import Bench, status
from conformance.order.commands import each_command
from conformance.order.gate import relay
from fixtures import check, checks, current_spec, raises, variation
from urcts.runtime.releases import spelled

REFUSED = "IN_EVENT_LIST_EXEC_STATUS"


def promises_to_refuse(command):
    spec = current_spec()
    return command.waits and REFUSED in spec.functions[spelled(spec, command.function)].codes


@checks("urEventGetInfo", enumerator="UR_EVENT_STATUS_ERROR")
def test_status_is_error(ur, context, native):
    found = status(ur, native.failed_event(ur, context))
    check.equal(found, "ERROR", "the status of a failed event is not ERROR")


@checks("urEventWait", returns=REFUSED)
def test_wait_reports_a_failed_event(ur, context, queue, memory, kernels, native):
    failed, good = native.failed_event(ur, context), relay(Bench(memory, kernels), queue)
    for label, events in {"alone": [failed], "first": [failed, good], "last": [good, failed]}.items():
        with variation(label), raises(REFUSED):
            ur.urEventWait(phEventWaitList=events)


@pytest.mark.parametrize("command", each_command(promises_to_refuse, returns=REFUSED))
def test_command_refuses_a_failed_event(ur, context, queue, memory, kernels, native, command):
    failed = native.failed_event(ur, context)
    job = command.prepare(Bench(memory, kernels))
    with raises(REFUSED):
        job.enqueue(queue, phEventWaitList=[failed], **({command.blocking: True} if command.blocking else {}))
