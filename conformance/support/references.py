"""Watches reference counts, UR's and the native API's."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from conformance.support.case_objects import CaseObjects
from conformance.support.handles import function_of, native_of, short_type
from conformance.support.waiting import PATIENCE, eventually
from fixtures import Handle, Ur, UrError, cannot_check, check, current_spec, repeatable
from fixtures.backends.objects import NativeObjects
from fixtures.features import Skipped

FORGOTTEN = "released objects leave references to their context"


def count_of(ur: Ur, handle: Handle) -> int:
    count: int = ur.info(handle, "REFERENCE_COUNT")
    return count


def native_counter(natives: NativeObjects | None, handle: Handle) -> Callable[[], int] | None:
    """Reads the count of the handle's native object, and keeps that alive. None if there is none to read."""
    if function_of(handle.ctype, "GetNativeHandle") in current_spec().functions and natives:
        with suppress(UrError):
            return natives.counter(handle.ctype, native_of(natives.ur, handle, natives.device))
    return None


def natives_if_any(objects: CaseObjects) -> NativeObjects | None:
    """The native API, for tests that have something to check without it too."""
    native = objects.native
    try:
        return native.objects(objects.ur, objects.context, objects.device)
    except Skipped as reason:
        cannot_check(f"native reference counts: {reason}")
        return None


class Counts:
    """The reference counts of some handles, to compare with what they are later."""

    def __init__(self, ur: Ur, natives: NativeObjects | None, handles: Iterable[Handle]) -> None:
        self._readers: list[tuple[str, Callable[[], int]]] = []
        for handle in dict.fromkeys(handles):
            kind = short_type(handle.ctype)
            self._readers.append((f"the {kind}'s", partial(count_of, ur, handle)))
            if counter := native_counter(natives, handle):
                self._readers.append((f"the native {kind}'s", counter))
        self._start = [read() for _, read in self._readers]

    def expect_near_start(self, slack: int, patience: Callable[[str], float] = lambda _: PATIENCE) -> None:
        """An adapter may keep a few references for itself, such as those of a queue's last command.

        `patience` gives the seconds to wait before a check with some symptom fails.
        """
        for (whose, read), start in zip(self._readers, self._start, strict=True):
            _expect_near(whose, read, start, slack, patience)


def _expect_near(
    whose: str, read: Callable[[], int], start: int, slack: int, patience: Callable[[str], float]
) -> None:
    grows = f"{whose} reference count grows"
    check(eventually(lambda: read() - start <= slack, patience(grows)), grows, read())
    check(read() >= start - slack and read() >= 1, f"{whose} reference count falls", read())


def retire(ur: Ur, *queues: Handle) -> None:
    """End each queue on a command with no event.

    A queue that its last event keeps alive is for one test to report, and must not hide the others' leaks.
    """
    for queue in queues:
        ur.urEnqueueEventsWait(queue)


def expect_no_forgotten_reference(
    ur: Ur, context: Handle, *queues: Handle, patience: float = PATIENCE
) -> Callable[[], None]:
    """What an adapter forgets to release holds on to its context, which teardown then notices.

    `queues` are those that exist already. Returns a function that calls the check off.
    """
    start = count_of(ur, context)
    called_off = threading.Event()

    def judge() -> None:
        if called_off.is_set():
            return
        retire(ur, *queues)
        for queue in queues:
            ur.urQueueFinish(queue)
        if not eventually(lambda: count_of(ur, context) <= start, patience):
            count = count_of(ur, context)
            if count > start:
                detail, again = f"expected {start}\nobserved {count}", repeatable.equality(count, start)
                check.fail(FORGOTTEN, detail, again, {"count": count - start})

    ur.defer(judge)
    return called_off.set
