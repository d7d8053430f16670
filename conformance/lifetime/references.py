"""Watches reference counts, UR's and the native API's."""

import threading
import time
from contextlib import suppress

from conformance.queries.scene import declared
from fixtures import UrError, cannot_check, check, current_spec, repeatable
from fixtures.features import Skipped

#: How long a driver's own thread may take to drop what a finished command held.
PATIENCE = 1.0
_STEMS = {
    "usm_pool": "USMPool{}",
    "physical_mem": "PhysicalMem{}",
    "loader_config": "LoaderConfig{}",
    "exp_command_buffer": "CommandBuffer{}Exp",
}
_OPERANDS = ("ur_mem_handle_t", "ur_kernel_handle_t", "ur_program_handle_t")


def operands(job):
    """The counted objects that a job uses."""
    given = [*job.arguments.values(), *(place.handle for place in (job.source, job.target) if place)]
    return list(dict.fromkeys(each for each in given if getattr(each, "ctype", None) in _OPERANDS))


def kind_of(ctype):
    return ctype.removeprefix("ur_").removesuffix("_handle_t")


def function_of(ctype, verb):
    """`urMemRelease` for `ur_mem_handle_t` and `Release`."""
    kind = kind_of(ctype)
    return "ur" + _STEMS.get(kind, kind.title() + "{}").format(verb)


def release(ur, *handles):
    for handle in handles:
        ur.call(function_of(handle.ctype, "Release"), handle)


def native_of(ur, handle, device):
    getter = function_of(handle.ctype, "GetNativeHandle")
    return ur.call(getter, handle, **(declared(getter, hDevice=device) if "Mem" in getter else {}))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.001)
    return condition()


def native_counter(objects, handle):
    """Reads the count of the handle's native object, and keeps that alive. None if there is none to read."""
    if function_of(handle.ctype, "GetNativeHandle") in current_spec().functions and objects:
        with suppress(UrError):
            return objects.counter(handle.ctype, native_of(objects.ur, handle, objects.device))
    return None


def objects_if_any(native, ur, context, device):
    """The native API, for tests that have something to check without it too."""
    try:
        return native.objects(ur, context, device)
    except Skipped as reason:
        cannot_check(f"native reference counts: {reason}")
        return None


class Counts:
    """The reference counts of some handles, to compare with what they are later."""

    def __init__(self, ur, objects, handles):
        self._readers = []
        for handle in dict.fromkeys(handles):
            kind = kind_of(handle.ctype)
            self._readers.append((f"the {kind}'s", lambda handle=handle: ur.info(handle, "REFERENCE_COUNT")))
            if counter := native_counter(objects, handle):
                self._readers.append((f"the native {kind}'s", counter))
        self._start = [read() for _, read in self._readers]

    def expect_near_start(self, slack):
        """An adapter may keep a few references for itself, such as those of a queue's last command."""
        for (whose, read), start in zip(self._readers, self._start, strict=True):
            settled = eventually(lambda read=read, start=start: read() - start <= slack)
            check(settled, f"{whose} reference count grows", read())
            check(read() >= start - slack and read() >= 1, f"{whose} reference count falls", read())


def retire(ur, *queues):
    """End each queue on a command with no event.

    A queue that its last event keeps alive is one test's finding, and must not hide the others' leaks.
    """
    for queue in queues:
        ur.urEnqueueEventsWait(queue)


def expect_no_forgotten_reference(ur, context, *queues):
    """What an adapter forgets to release holds on to its context, which teardown then notices.

    `queues` are those that exist already. Returns a function that calls the check off.
    """
    start = ur.info(context, "REFERENCE_COUNT")
    called_off = threading.Event()

    def judge():
        if called_off.is_set():
            return
        retire(ur, *queues)
        for queue in queues:
            ur.urQueueFinish(queue)
        if not eventually(lambda: ur.info(context, "REFERENCE_COUNT") <= start):
            count = max(ur.info(context, "REFERENCE_COUNT"), start)
            if count > start:
                detail, again = f"expected {start}\nobserved {count}", repeatable.equality(count, start)
                check.fail(
                    "released objects leave references to their context",
                    detail,
                    again,
                    {"count": count - start},
                )

    ur.defer(judge)
    return called_off.set
