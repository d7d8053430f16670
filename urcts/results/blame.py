"""What one case says of each of its failures: the call at fault, the kind of failure and the top frames."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from urcts.results.acceptance import FATAL, status_of
from urcts.results.model import Case, Failure, Frame

WRONG_BYTES = "wrong bytes"
WRONG_ANSWER = "a wrong answer"
TOO_EARLY = "it did not wait for its dependency"
#: The damage that a command leaves if it has not run.
NOTHING = "nothing"
#: Stands between calls of which any may be at fault.
EITHER = " or "
COMMAND = re.compile("urEnqueue|urCommandBufferAppend")

_TOP_FRAMES = 2
_TEST_ERROR = "the test raised "
_FUNCTION = re.compile(r"\bur[A-Z]\w+")
_RETURNED = re.compile(r"(ur\w+) returned ([A-Z0-9_]+)(?: for (\w+))?(?:, expected (.*))?")
_IN_TEARDOWN = " in teardown"
_TRANSFER = re.compile("(Enqueue|Append).*(Read|Write|Copy|Fill|Memcpy|Map|Unmap)")
_ORDERS = re.compile("urEnqueueEventsWait")
_CREATES_MEMORY = re.compile("urMem(Buffer|Image)Create$")
_DIFFERING = re.compile(r"^(\d{1,18}) of \d+ bytes differ", re.MULTILINE)
#: Up to so many wrong bytes, their number is a mark of the bug. A larger one depends on the test.
_FEW_BYTES = 8
#: The words of each sort of pattern. One bug keeps to one sort, whatever the test.
_DAMAGE = {
    NOTHING: "nothing was written",
    "overrun": "past the end|before the start",
    "missing": "written",
    "misplaced": "shifted|wrong place",
    "zeros": "zeros",
}
#: Queries through which a test watches what another call did.
_PROBE = re.compile("EXECUTION_STATUS|REFERENCE_COUNT|QUEUE_INFO_EMPTY|UR_PROFILING_INFO")
#: Where a process aborts, waits or is checked, whatever the bug.
_SYSTEM_LIBRARY = re.compile(
    r"(lib(c|m|pthread|stdc\+\+|c\+\+|gcc_s|[atl]san|ubsan|clang_rt)|ld|linux)[-.]"
    r"|(?i:(ntdll|kernel32|kernelbase|ucrtbased?|(vcruntime|msvcp)140\w*)\.dll)"
)
_SYSTEM_FUNCTION = re.compile(r"(\S+ )?(std::|__)|(raise|abort|operator (new|delete))\b")


class Signature(NamedTuple):
    """Failures that agree in all of this have one cause."""

    #: The entry point at fault, or those that the case checks. Empty if there is none.
    call: str
    #: What that call was asked for, if it is a query.
    query: str
    kind: str
    frames: tuple[str, ...] = ()
    #: It breaks only a recommendation.
    advice: bool = False
    #: For wrong bytes, the sort of their pattern, if they have one.
    damage: str = ""


@dataclass(frozen=True, eq=False)
class Finding:
    """One failure of one case."""

    case: Case
    #: In the case's failures.
    index: int
    signature: Signature
    #: The check and what it saw, in words that leave out the call.
    check: str
    #: How many bytes are wrong, if they are few; or else 0.
    few_bytes: int
    #: The functions that could have left such damage, where the trace cannot tell them apart.
    suspects: frozenset[str]
    #: The index of the earlier failure from which it follows, if any.
    follows: int | None
    #: The steps that lead to it; None if a program could not repeat them.
    steps: int | None

    @property
    def failure(self) -> Failure:
        return self.case.failures[self.index]

    @property
    def is_test_error(self) -> bool:
        """The test's own Python raised an exception."""
        return self.failure.symptom.startswith(_TEST_ERROR)


def unlabelled(symptom: str) -> str:
    """Without the labels of the variations that were running."""
    return symptom.partition(" (")[0] if symptom.endswith(")") else symptom


def own_frames(stack: list[Frame]) -> list[Frame]:
    """From the innermost frame that is not the system's. All of them if there is no other."""
    own = (
        at
        for at, frame in enumerate(stack)
        if not _SYSTEM_LIBRARY.match(frame.library) and not _SYSTEM_FUNCTION.match(frame.function)
    )
    return stack[next(own, 0) :]


def _top_frames(stack: list[Frame], hangs: bool) -> tuple[str, ...]:
    """Names without lines, which an edit moves. A hang is caught anywhere in the driver's loop."""
    frames = [each for each in own_frames(stack) if not _SYSTEM_FUNCTION.match(each.function)]
    if hangs:
        return tuple(
            each.function for each in frames if each.function and each.library.startswith(("libur_", "ur_"))
        )[:1]
    names = dict.fromkeys(each.function or each.library for each in frames)
    return tuple(filter(None, names))[:_TOP_FRAMES]


def _field(value: Any, name: str, kind: type) -> Any:
    """A stored trace may be damaged, and that must not cost the summary."""
    found = value.get(name) if isinstance(value, dict) else None
    return found if isinstance(found, kind) else kind()


class _Lead(NamedTuple):
    """What the trace holds between one failure and the next."""

    calls: list[dict[str, Any]]
    #: The failure's own step.
    step: dict[str, Any]
    during_hold: bool
    #: Counted from the start of the process or setting; None after what a program cannot repeat.
    steps: int | None
    #: The functions called since that start, or in the loop that the failure ends.
    called: frozenset[str]


def _leads(case: Case) -> dict[int, _Lead]:
    leads: dict[int, _Lead] = {}
    calls: list[dict[str, Any]] = []
    called: set[str] = set()
    held, opaque, start = False, False, 0
    for at, step in enumerate(case.trace):
        match step.get("op"):
            case "call":
                calls.append(step)
                called.add(_field(step, "fn", str))
                held = False
            case "device" | "process":
                called, start = set(), at
            case "loop":
                called, opaque = set(), False
            case "opaque":
                opaque = True
            case "still_held":
                held = True
            case "failure":
                steps = None if opaque or "check" not in step else at - start
                leads[_field(step, "index", int)] = _Lead(calls, step, held, steps, frozenset(called))
                calls, held = [], False
    return leads


def _last_to_use(case: Case, memory: str) -> str:
    """The last call that was given this host memory."""
    for step in reversed(case.trace):
        arguments = (each[-1] for each in _field(step, "args", list) if isinstance(each, list) and each)
        if any(_field(value, "ref", str) == memory for value in arguments):
            return str(_field(step, "fn", str))
    return ""


def _under_test(case: Case, called: frozenset[str]) -> str:
    """Of the entry points that the case checks and had called: the commands, or else all but the queries."""
    names = [name for name in case.entry_points if name in called] or case.entry_points
    acting = [name for name in names if "Get" not in name]
    return EITHER.join(sorted(list(filter(COMMAND.match, names)) or acting or names))


def _blame(case: Case, failure: Failure, lead: _Lead) -> tuple[str, str, str]:
    """The call at fault, its query, and the kind of failure."""
    words = unlabelled(failure.symptom).removesuffix(_IN_TEARDOWN)
    if failure.is_the_suites:
        return "", "", f"{words} at {failure.where}"
    check, about = _field(lead.step, "check", dict), [str(name) for name in _field(lead.step, "about", list)]
    form = _field(check, "kind", str)
    query = next((name for name in about if name.startswith("UR_") and "_INFO_" in name), "")
    looked_at = next(filter(_FUNCTION.fullmatch, about), "")
    dies = status_of(case, failure) in FATAL or bool(failure.stack)
    # Elsewhere in a symptom, a function is only the moment of the check: "... after urEventWait".
    named = found[0] if (found := (_FUNCTION.search if dies else _FUNCTION.match)(words)) else ""
    rest = _FUNCTION.sub("it", words, count=1)

    if returned := _RETURNED.fullmatch(words):
        function, code, subject, expected = returned.groups()
        kind = f"returned {code}" + (f", expected {expected}" if code == "SUCCESS" else "")
        return function, query or subject or "", kind
    if dies:
        return named or _under_test(case, lead.called), "", rest
    if lead.during_hold or form == "held" or "before its dependency" in words:
        return named or _under_test(case, lead.called), "", TOO_EARLY
    if form == "guard" and "ref" in check:
        return _last_to_use(case, _field(check, "ref", str)), "", WRONG_BYTES
    if looked_at and not named and not (_PROBE.search(query) and form in ("value", "answer")):
        is_answer = query and form in ("value", "answer") and "pPropSizeRet" not in words
        return looked_at, query, WRONG_ANSWER if is_answer else rest
    call = named or _under_test(case, lead.called)
    moves_bytes = (form == "bytes" or failure.meaning) and (
        _TRANSFER.search(call) or _CREATES_MEMORY.match(call)
    )
    return call, "", WRONG_BYTES if moves_bytes or _damage(failure) else rest


def _damage(failure: Failure) -> str:
    """The sort of pattern that its wrong bytes have, if any."""
    return next((sort for sort, words in _DAMAGE.items() if re.search(words, failure.meaning)), "")


def _few_bytes(failure: Failure) -> int:
    count = int(found[1]) if (found := _DIFFERING.search(failure.detail)) else 0
    return count if count <= _FEW_BYTES else 0


def _labels(failure: Failure) -> tuple[str, object]:
    return failure.symptom.removeprefix(unlabelled(failure.symptom)), failure.when


def _follows(case: Case, signature: Signature, failure: Failure, lead: _Lead, earlier: Finding) -> bool:
    """A crash or a hang has evidence of its own, and a test's own error is no adapter's. Neither follows."""
    if failure.is_the_suites:
        return False
    if status_of(case, failure) in FATAL or failure.stack or signature.advice != earlier.signature.advice:
        return False
    if unlabelled(failure.symptom).endswith(_IN_TEARDOWN) or signature.kind == "returned DEVICE_LOST":
        return True
    if _labels(failure) != _labels(earlier.failure):
        # The device answers every call with the error that it has given once.
        codes = {f"returned {call.get('result')}" for call in lead.calls}
        return codes == {signature.kind} == {earlier.signature.kind}
    same_moment = bool(lead.step) and not lead.calls
    same_command = signature.call == earlier.signature.call and not signature.query
    return same_moment or same_command or earlier.signature.kind == TOO_EARLY


def findings(case: Case) -> Iterator[Finding]:
    """One for each failure, in order."""
    leads = _leads(case)
    earlier: dict[bool, Finding] = {}
    for index, failure in enumerate(case.failures):
        lead = leads.get(index) or _Lead([], {}, False, None, frozenset())
        status = status_of(case, failure)
        advice = failure.level == "should" and status not in FATAL
        frames = _top_frames(failure.stack, status == "timed_out")
        call, query, kind = _blame(case, failure, lead)
        signature = Signature(
            call, query, kind, frames, advice, _damage(failure) if kind == WRONG_BYTES else ""
        )
        few_bytes = _few_bytes(failure)
        suspects: frozenset[str] = frozenset()
        if failure.meaning or few_bytes:
            suspects = frozenset([signature.call, *filter(_TRANSFER.search, lead.called)])
        elif kind == TOO_EARLY:
            suspects = frozenset([call, *filter(_ORDERS.match, lead.called)])
        elif failure.size:
            suspects = lead.called
        before = earlier.get(advice)
        follows = before.index if before and _follows(case, signature, failure, lead, before) else None
        check = re.sub(r" for [A-Z0-9_]+\b", "", _FUNCTION.sub("it", unlabelled(failure.symptom)))
        earlier[advice] = Finding(case, index, signature, check, few_bytes, suspects, follows, lead.steps)
        yield earlier[advice]
