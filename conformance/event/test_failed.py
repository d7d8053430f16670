"""Events of commands that ended abnormally."""

import pytest

from conformance.support.commands import each_command
from conformance.support.jobs import Job
from conformance.support.ordering import small_command, status
from fixtures import check, checks, raises, unclear, variation

REFUSED = "IN_EVENT_LIST_EXEC_STATUS"


def promises_to_refuse(command):
    return command.waits and REFUSED in command.codes


@checks("urEventGetInfo", enumerator="UR_EVENT_STATUS_ERROR")
def test_status_is_error(ur, context, native):
    found = status(ur, native.failed_event(ur, context))
    check.equal(found, "ERROR", "the status of a failed event is not ERROR")


@checks("urEventWait", returns=REFUSED)
def test_wait_reports_a_failed_event(ur, context, queue, native, objects):
    failed, good = native.failed_event(ur, context), small_command(objects, queue)
    for label, events in {"alone": [failed], "first": [failed, good], "last": [good, failed]}.items():
        with variation(label), raises(REFUSED):
            ur.urEventWait(phEventWaitList=events)


@pytest.mark.parametrize("command", each_command(promises_to_refuse, returns=REFUSED))
@unclear(
    "The spec does not say what urUSMFree returns once a command on the memory has failed.",
    "urUSMFree returned IN_EVENT_LIST_EXEC_STATUS, *",
)
def test_command_refuses_a_failed_event(ur, context, queue, native, objects, command):
    """A driver may tie a command to an allocation by its start, and then its free shows what became of it."""
    failed = native.failed_event(ur, context)
    job = Job(objects, command, whole=True)
    with raises(REFUSED):
        job.enqueue(queue, phEventWaitList=[failed], **({command.blocking: True} if command.blocking else {}))
