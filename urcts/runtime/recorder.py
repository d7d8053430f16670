"""Records a case's steps in a memory-mapped file, so that they survive the death of the process."""

import marshal
import mmap
import os
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from urcts import system
from urcts.paths import SUITE
from urcts.runtime.watching import Watcher

if TYPE_CHECKING:
    from urcts.runtime.data import Bytes

_CAPACITY = 8 << 20
#: The journal ends with a slot for each of the latest prepared calls, which record no steps: the number of
#: the call while it runs, and the function's name.
_SLOT, _SLOTS = struct.Struct("=Q88s"), 512
_STEPS_END = _CAPACITY - _SLOTS * _SLOT.size
_LARGEST_BLOB = 256 << 10
#: So many keep their evidence when the journal overflows. That of one may have 128 KiB.
_FAILURES_IN_FULL = 20
#: Keeps the call numbers of adopted steps apart.
_CALLS_PER_TRACE = 1 << 40
_LENGTH = struct.Struct("<I")
_CONFORMANCE = f"{os.sep}conformance{os.sep}"
_TESTS = f"{SUITE}{_CONFORMANCE}"

#: A step as it happened, with addresses. `urcts.runtime.trace` gives it names.
RawStep = dict[str, Any]


def describe_data(data: "Bytes") -> dict[str, Any]:
    seed = getattr(data, "seed", None)
    if seed is not None:
        return {"pattern": seed, "size": data.size}
    if data.size <= _LARGEST_BLOB:
        return {"bytes": data.tobytes(), "size": data.size}
    uniform = data[0] == data[data.size // 2] == data[-1] and data.min() == data.max()
    return {"bytes": None, "size": data.size, **({"fill": int(data[0])} if uniform else {})}


def place_in_test(frames: Iterator[tuple[str, int]]) -> str:
    """The first of these (file, line) pairs that lies in the suite's tests, or in a user's own."""
    for file, line in frames:
        if file.startswith(_TESTS) or os.path.basename(file).startswith("test_"):
            _, is_ours, rest = file.rpartition(_CONFORMANCE)
            return f"conformance/{Path(rest).as_posix()}:{line}" if is_ours else f"{file}:{line}"
    return ""


def stack() -> Iterator[tuple[str, int]]:
    frame: Any = sys._getframe()
    while frame:
        yield frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back


def reserve_journal(file: Path) -> None:
    """Make an empty journal before the process that fills it starts, so that a full disk is not its death."""
    # Written out, not sparse: on a full disk a hole in a mapping is a SIGBUS.
    with file.open("wb") as opened:
        try:
            system.allocate(opened, _CAPACITY)
        except OSError as error:
            error.filename = str(file)
            raise


class Recorder:
    """The steps, failures and calls of the case that is running. `file` is from `reserve_journal`."""

    def __init__(self, file: Path | None = None) -> None:
        if file:
            with file.open("r+b") as opened:
                self._journal = mmap.mmap(opened.fileno(), _CAPACITY)
        else:
            self._journal = mmap.mmap(-1, _CAPACITY)
        self._lock = threading.RLock()
        self._slots = 0
        #: Set in a process that may be repeated under a debugger.
        self.watcher: Watcher | None = None
        self.start()

    def start(self) -> None:
        self.failures: list[RawStep] = []
        self.called: dict[str, set[str]] = {}
        #: By function, the fields of structs that a successful call was given.
        self.fields: dict[str, set[str]] = {}
        #: Labels of the loop variations that are running, which a failure's symptom names.
        self.variations: list[str] = []
        self.last_function = ""
        #: The latest call, until it returns.
        self.unreturned = ""
        #: The address and the bytes of the memory that the test has read since its latest call.
        self.latest_read: tuple[int, Bytes] | None = None
        self._thread = threading.get_ident()
        self.calls = self._adopted = 0
        self._looping = False
        #: Prepared calls are recorded in full.
        self.spelling_out = False
        self._rewind(0)

    def restart(self) -> None:
        """Forget the calls so far, which were not the case's own, unless one of them failed a check."""
        if not self.failures:
            self.start()

    def _rewind(self, position: int) -> None:
        self._end = position
        _LENGTH.pack_into(self._journal, position, 0)

    def add(self, step: RawStep) -> None:
        record = marshal.dumps(step)
        with self._lock:
            if self._end + len(record) + 2 * _LENGTH.size > _STEPS_END:
                self._overflow()
                if len(record) > _CAPACITY // 2:
                    return
            start = self._end
            self._rewind(start + _LENGTH.size + len(record))
            self._journal[start + _LENGTH.size : self._end] = record
            _LENGTH.pack_into(self._journal, start, len(record))

    def _overflow(self) -> None:
        """Start the journal anew with every failure, since any may be the one that no entry accepts."""
        self._rewind(0)
        self.opaque("the trace overflowed")
        for index, failure in enumerate(self.failures):
            self.add(failure if index < _FAILURES_IN_FULL else {**failure, "detail": "", "check": None})
        self._loop_start = self._end

    def begin_call(self, function: str, arguments: list[Any]) -> int:
        system.reclaim_crashes()
        with self._lock:
            self.calls += 1
            self.unreturned = function
            self.latest_read = None
            if self._looping:
                self._rewind(self._loop_start)
            step = {"op": "call", "id": self.calls, "fn": function, "args": arguments}
            if threading.get_ident() != self._thread:
                step["threaded"] = True
            self.add(step)
            return self.calls

    def end_call(self, call: int, function: str, code: str, outputs: dict[str, Any]) -> None:
        self.last_function, self.unreturned = function, ""
        self.called.setdefault(function, set()).add(code)
        self.add({"op": "return", "id": call, "result": code, "outputs": outputs})

    def slot_for(self, function: str) -> memoryview:
        """A number that a tight loop sets during each call, and clears, so that a death is put down to it."""
        with self._lock:
            self._slots += 1
            start = _STEPS_END + self._slots % _SLOTS * _SLOT.size
        _SLOT.pack_into(self._journal, start, 0, function.encode())
        return memoryview(self._journal)[start : start + 8].cast("Q")

    def opaque(self, why: str) -> None:
        """Note something that a C reproducer cannot repeat."""
        self.add({"op": "opaque", "why": why})

    @contextmanager
    def looping(self) -> Iterator[None]:
        """Keep only the latest call, so that a long loop neither fills the trace nor touches new pages."""
        self.opaque("the case repeats calls in a long loop")
        self._loop_start, self._looping = self._end, True
        try:
            yield
        finally:
            self._looping = False

    def spell_out(self, iteration: Callable[[], object]) -> None:
        """Make one more iteration of a loop of prepared calls, recorded so that a C program can repeat it."""
        self.add({"op": "loop"})
        self.spelling_out = True
        try:
            iteration()
        finally:
            self.spelling_out = False

    def labelled(self, symptom: str) -> str:
        return f"{symptom} ({', '.join(self.variations)})" if self.variations else symptom

    def fail(
        self,
        symptom: str,
        detail: str = "",
        *,
        level: str = "must",
        check: dict[str, Any] | None = None,
        where: str | None = None,
        size: dict[str, float] | None = None,
    ) -> None:
        """Record a failed check and go on. A symptom that repeats within a case is kept once."""
        symptom = self.labelled(symptom)
        if any(known["symptom"] == symptom and known["level"] == level for known in self.failures):
            return
        step = {
            "op": "failure",
            "symptom": str(symptom),
            "detail": str(detail)[:4000],
            "level": level,
            "where": place_in_test(stack()) if where is None else where,
            "check": check,
            **({"size": size} if size else {}),
        }
        self.add_failure(step)

    def add_failure(self, step: RawStep) -> None:
        if self.watcher:
            step.setdefault("watch", self.watcher.note())
        with self._lock:
            self.add(step)
            self.failures.append(step)
            self._loop_start = self._end

    def adopt(self, steps: list[RawStep]) -> None:
        """Add steps that another recorder, or an earlier start of this one, has taken."""
        base = self._adopted + _CALLS_PER_TRACE
        self._adopted = base + max((step.get("id", 0) for step in steps), default=0)
        for step in steps:
            renumbered = {**step, "id": step["id"] + base} if "id" in step else step
            (self.add_failure if step["op"] == "failure" else self.add)(renumbered)

    def adopt_part(self, steps: list[RawStep], **changes: object) -> None:
        """`adopt` for a part of this case. Its failures get the present labels, and these changes."""
        self.adopt(
            [
                {**step, "symptom": self.labelled(step["symptom"]), **changes} if "symptom" in step else step
                for step in steps
            ]
        )

    def steps(self) -> list[RawStep]:
        """With every failure, even if the runtime has written over the journal."""
        steps = _read(self._journal)
        return steps + self.failures[sum(step["op"] == "failure" for step in steps) :]


def _read(journal: mmap.mmap) -> list[RawStep]:
    steps = []
    position = 0
    while position + _LENGTH.size <= _STEPS_END and (size := _LENGTH.unpack_from(journal, position)[0]):
        position += _LENGTH.size
        try:
            steps.append(marshal.loads(journal[position : position + size]))
        except (EOFError, ValueError, TypeError):
            break  # the runtime wrote over it
        position += size
    return steps


def read_journal(file: Path) -> list[RawStep]:
    """What a process has recorded, and then the prepared calls that it is in."""
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), _CAPACITY, access=mmap.ACCESS_READ) as journal:
        slots = list(_SLOT.iter_unpack(journal[_STEPS_END:]))
        steps = _read(journal)
    for index, (number, name) in enumerate(slots):
        if number:
            function = name.rstrip(b"\0").decode(errors="replace")
            steps += [
                {"op": "opaque", "why": f"the case repeats {function} in a tight loop", "repeats": True},
                {"op": "call", "id": -(number * _SLOTS + index), "fn": function, "args": []},
            ]
    return steps
