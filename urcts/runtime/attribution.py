"""Finds the call whose answer a failed check looked at, so that a C program can look at it again.

A wrong guess would make a program that fails on a correct runtime. So only the latest answers are searched,
and in doubt there is no check.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from urcts.runtime.values import POISON

Check = dict[str, Any]

#: Answers that differ from run to run.
_VOLATILE = re.compile("Profiling|Timestamp|NativeHandle|GLOBAL_MEM_FREE|BASE_PTR|Pointer")
_MOST_PREMISES = 4


@dataclass
class Answer:
    """What one output of a call held afterwards."""

    step: int
    call: dict[str, Any]
    parameter: str
    ctype: str
    #: Bytes, or values with their addresses.
    held: Any

    @property
    def place(self) -> Check:
        return {"step": self.step, "parameter": self.parameter}

    @property
    def question(self) -> str:
        inputs = [value for name, _, value in self.call["args"] if name.startswith(("h", "propName", "pMem"))]
        return f"{self.call['fn']} {self.parameter} {inputs}"

    @property
    def is_size(self) -> bool:
        return self.parameter.endswith("SizeRet")

    def numbers(self, count: int) -> list[Any] | None:
        """As `count` numbers, if it can be that."""
        if not isinstance(self.held, bytes):
            return [_number(item) for item in self.held]
        width = len(self.held) // max(count, 1)
        if width not in (1, 2, 4, 8) or width * count != len(self.held):
            return None
        return [
            int.from_bytes(self.held[at : at + width], "little") for at in range(0, len(self.held), width)
        ]

    def holds(self, value: Any) -> bool:
        if isinstance(value, dict):
            text = self.held.partition(b"\0")[0] if isinstance(self.held, bytes) else None
            return text is not None and text.decode(errors="backslashreplace") == value["str"]
        return bool(value) and self.numbers(len(value)) == [_number(item) for item in value]


def _number(item: Any) -> Any:
    if isinstance(item, dict):
        return item.get("value", item.get("address", "poison"))
    return item or 0


class Attribution:
    """Hears of every answer in a trace, and ties raw checks to them."""

    def __init__(self, steps: list[dict[str, Any]]) -> None:
        self._steps = steps
        self.answers: list[Answer] = []

    def _calls(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Latest first."""
        for index in range(len(self._steps) - 1, -1, -1):
            if self._steps[index]["op"] == "call":
                yield index, self._steps[index]

    def _recent(self) -> list[Answer]:
        """The answers from the last call that changed anything on, latest first."""
        start = next((index for index, call in self._calls() if "Get" not in call["fn"]), 0)
        return [answer for answer in reversed(self.answers) if answer.step >= start]

    def tie(self, check: Check) -> Check | None:
        match check["kind"]:
            case "output":
                return self._output(check["observed"], check["expected"])
            case "held":
                return self._held(check)
            case "answer":
                named = (answer for answer in self._recent() if answer.parameter == check["parameter"])
                return next(({**check, **answer.place} for answer in named), None)
            case "same":
                return self._same()
            case "stamp":
                return self._stamp(check["name"])
            case "unwritten" if "fn" in check:
                return self._unwritten(check["fn"], check["parameter"])
            case "value":
                return self._result(check) or self._called(check) or self._value(check)
        return check

    def about(self, check: Check) -> list[str]:
        """The names of the header that a tied check speaks of: a function, its query, an output and codes."""
        if "ref" in check or (check["kind"] in ("bytes", "growth", "called") and "step" not in check):
            return []
        calls = (call for _, call in self._calls() if call["fn"] == check.get("fn", call["fn"]))
        call = self._steps[check["step"]] if "step" in check else next(calls, {})
        names = [call.get("fn"), check.get("parameter"), *check.get("accepted", ())]
        names += [call.get("result")] if check["kind"] == "result" else []
        asked = [value for name, _, value in call.get("args", ()) if name == "propName"]
        names += [value.get("name") for value in asked if isinstance(value, dict)]
        return sorted({name for name in names if name})

    def _same(self) -> Check | None:
        """The latest answer differs from the first to the same question, in a byte that both wrote."""
        written = [answer for answer in self._recent() if isinstance(answer.held, bytes)]
        same = [answer for answer in written if answer.question == written[0].question]
        pairs = enumerate(zip(same[0].held, same[-1].held, strict=False)) if same else ()
        offset = next((at for at, (a, b) in pairs if a != b and {a, b} != {POISON, POISON ^ 0xFF}), None)
        if offset is None:
            return None
        return {"kind": "same", **same[0].place, "offset": offset, "given": [same[-1].place]}

    def _called(self, check: Check) -> Check | None:
        """The expected numbers are the user data of callbacks, and some of them were not seen."""
        given = [
            value.get("address")
            for _, call in self._calls()
            if any(isinstance(value, dict) and "callback" in value for _, _, value in call["args"])
            for name, _, value in call["args"]
            if name == "pUserData" and isinstance(value, dict)
        ]
        observed, expected = check["observed"], check.get("expected")
        if not (isinstance(expected, list) and len(expected) > 1 and all(item in given for item in expected)):
            return None
        return (
            {"kind": "called", "with": expected} if any(item not in observed for item in expected) else None
        )

    def _result(self, check: Check) -> Check | None:
        """The failure is about the latest result code if that is what it observed."""
        code = next((call["result"] for _, call in self._calls()), None)
        if code is None or check["observed"] != {"str": code}:
            return None
        wanted = check.get("expected")
        return {"kind": "result", **({"accepted": [wanted["str"]]} if wanted else {"rejected": code})}

    def _unwritten(self, function: str, parameter: str) -> Check | None:
        for answer in reversed(self.answers):
            if (answer.call["fn"], answer.parameter) == (function, parameter):
                return {"kind": "unwritten", **answer.place} if answer.held == [{"poison": True}] else None
        return None

    def _held(self, check: Check) -> Check | None:
        """A check during a hold that gave no value: of an event's status, or of the call having returned."""
        index, call = next(self._calls(), (0, {"fn": "Get"}))
        if "Get" not in call["fn"]:
            return {"kind": "held"} if check["timed"] or check["fn"] == call["fn"] else None
        for answer in self._recent()[:1]:
            if answer.step == index and answer.ctype == "ur_event_status_t":
                return {"kind": "value", **answer.place, "observed": answer.held}
        return None

    def _output(self, observed: bytes, expected: bytes) -> Check | None:
        last = next(self._calls(), (None, None))[0]
        for answer in self._recent():
            if answer.step == last and isinstance(answer.held, bytes) and answer.held.endswith(observed):
                data = {"bytes": expected, "size": len(expected)}
                check = {"kind": "bytes", **answer.place, "offset": len(answer.held) - len(observed)}
                earlier = [other.held for other in self._recent() if other.step < last]
                # An earlier answer is no oracle: it may be the wrong one of the two.
                return (
                    None
                    if expected in earlier and expected.strip(bytes([POISON]))
                    else {**check, "data": data}
                )
        return None

    def _stamp(self, name: str) -> Check | None:
        """Time stamps differ from run to run, unless the one of this name is always zero."""
        for answer in self._recent():
            if f"UR_PROFILING_INFO_COMMAND_{name}" in answer.question:
                return {"kind": "value", "observed": [0], **answer.place} if answer.held == [0] else None
        return None

    def _value(self, check: Check) -> Check | None:
        observed, expected = check["observed"], check.get("expected")
        recent = self._recent()
        found = next((answer for answer in recent if answer.holds(observed)), None)
        if found is None or _VOLATILE.search(found.question):
            return None
        tied = {**check, **found.place}
        if isinstance(found.held, bytes) and isinstance(observed, list):
            tied["width"] = len(found.held) // len(observed)
        earlier = [a for a in self.answers if a.question == found.question and a.step < found.step]
        counts = "REFERENCE_COUNT" in found.question
        if counts and earlier and expected and not isinstance(found.held, bytes):
            # A count starts where the process's history left it.
            return {**tied, "from": {**earlier[0].place, "observed": earlier[0].held}}
        others = [a for a in recent if a is not found and (not a.is_size or found.is_size)]
        if expected is not None:
            others = [a for a in others if a.holds(expected) or a.holds(observed)]
        premises = list({a.question: a for a in reversed(others + earlier * counts)}.values())
        premises = [a for a in premises if a.question != found.question or not a.holds(observed)]
        if any(_VOLATILE.search(answer.question) for answer in premises):
            return None
        if not isinstance(observed, dict) and any(isinstance(item, dict) for item in observed):
            # An enumerator or a handle is not mistaken for the answer to another question.
            premises = premises if expected is None and found.ctype != "ur_event_status_t" else []
        return {**tied, "given": [a.place for a in premises[-_MOST_PREMISES:]]} if premises else tied
