"""Turns recorded steps into the trace of docs/results-json.md: names for addresses, digests for data."""

import base64
import hashlib
import zlib
from collections import Counter
from typing import Any

from urcts.runtime.attribution import Answer, Attribution
from urcts.runtime.recorder import RawStep
from urcts.runtime.values import GUARD

_MOST_STEPS = 1500
#: How far an address may lie past the start of an allocation whose call names no size.
_UNKNOWN_EXTENT = 1 << 20
_SEARCHED_FOR_ADDRESSES = 4096


def _stem(ctype: str, function: str) -> str:
    if ctype == "void *":
        return "mapped" if "Map" in function else "usm"
    stem = ctype.removeprefix("ur_").removeprefix("exp_").removesuffix("_t").removesuffix("_handle")
    return "sync" if stem.endswith("sync_point") else stem


class _Namer:
    def __init__(self) -> None:
        self.steps: list[dict[str, Any]] = []
        self.blobs: dict[str, str] = {}
        self._names: dict[tuple[str, int], str] = {}
        self._ranges: list[tuple[int, int, int, str]] = []
        self._callbacks: dict[int, int] = {}
        self._counts: Counter[str] = Counter()
        #: The indices of the calls that have not returned.
        self._open: dict[int, int] = {}
        self._attribution = Attribution(self.steps)
        self._failures = 0
        self._threaded = False

    def _new(self, stem: str, address: int, space: str = "at") -> str:
        self._counts[stem] += 1
        self._names[space, address] = name = f"{stem}{self._counts[stem]}"
        return name

    def _reference(self, space: str, address: int) -> Any:
        if name := self._names.get((space, address)):
            return {"ref": name}
        if space in ("sync", "native"):
            return address
        for low, high, start, name in reversed(self._ranges):
            if low <= address <= high:
                return {"ref": name, "offset": address - start}
        return {"address": address}

    def value(self, raw: Any) -> Any:
        if isinstance(raw, list):
            return [self.value(item) for item in raw]
        if not isinstance(raw, dict):
            return raw
        if "space" in raw:
            return self._reference(raw["space"], raw["address"])
        if "bytes" in raw:
            if raw["bytes"] is None:
                return {"blob": None, **{key: item for key, item in raw.items() if key != "bytes"}}
            digest = hashlib.sha256(raw["bytes"]).hexdigest()[:20]
            self.blobs[digest] = base64.b64encode(zlib.compress(raw["bytes"])).decode()
            marks = {"addresses": found} if (found := self._addresses_in(raw["bytes"])) else {}
            return {"blob": digest, "size": raw["size"], **marks}
        if "callback" in raw:
            return {**raw, "function": self._callbacks.setdefault(raw["function"], len(self._callbacks) + 1)}
        if "fields" in raw:
            return {**raw, "fields": {name: self.value(item) for name, item in raw["fields"].items()}}
        return {key: self.value(item) for key, item in raw.items()}

    def _output(self, call: dict[str, Any], ctype: str, raw: Any) -> Any:
        if not isinstance(raw, dict) or "space" not in raw:
            return self.value(raw)
        known = self._names.get((raw["space"], raw["address"]))
        # A query hands back a handle that we hold; any other call may reuse a dead object's address.
        if known and ("Get" in call["fn"] or known in ("adapter", "platform", "device")):
            return {"ref": known}
        name = self._new(_stem(ctype, call["fn"]), raw["address"], raw["space"])
        if ctype == "void *":
            sizes = (v for n, _, v in call["args"] if n == "size" and isinstance(v, int))
            start = raw["address"]
            self._ranges.append((start, start + next(sizes, _UNKNOWN_EXTENT), start, name))
        return {"new": name}

    def _return(self, raw: RawStep) -> None:
        index = self._open.pop(raw["id"], None)
        if index is None:
            return
        call = self.steps[index]
        call["result"] = raw["result"]
        for name, _, argument in call["args"]:
            after = raw["outputs"].get(name)
            held = after["bytes"] if isinstance(after, dict) else after
            if held is not None:
                self._attribution.answers.append(Answer(index, call, name, argument["out"], held))
            if isinstance(after, list):
                argument["values"] = [self._output(call, argument["out"], item) for item in after]
            elif after is not None:
                argument["data"] = self.value(after)

    def _failure(self, raw: RawStep) -> dict[str, Any]:
        step = {"op": "failure", "index": self._failures}
        self._failures += 1
        check = raw["check"]
        if check and "host" in check:
            check = {"kind": "guard", "ref": self._names.get(("at", check["host"]))}
        elif check:
            check = self.value(self._attribution.tie(check))
        if not check:
            return {**step, "about": []}
        return {**step, "about": self._attribution.about(check), "check": check}

    def _addresses_in(self, data: bytes) -> list[list[Any]]:
        """The words of this data that point to the case's memory or objects, which a replay has elsewhere."""
        if len(data) > _SEARCHED_FOR_ADDRESSES:
            return []
        words = enumerate(memoryview(data[: len(data) // 8 * 8]).cast("Q"))
        likely = [
            (8 * at, word) for at, word in words if word >= 1 << 16 and word >> 48 in (0, 0xFF00, 0xFFFF)
        ]
        return [[at, named] for at, word in likely if "ref" in (named := self._reference("at", word))]

    def add(self, raw: RawStep) -> None:
        step: dict[str, Any]
        match raw["op"]:
            case "return":
                return self._return(raw)
            case "call":
                if raw.get("threaded") and not self._threaded:
                    self._threaded = True
                    self.steps.append({"op": "opaque", "why": "the case calls UR from several threads"})
                elif self._open and not self._threaded:
                    self.steps.append({"op": "opaque", "why": "the case calls UR from inside a callback"})
                arguments = [[name, ctype, self.value(value)] for name, ctype, value in raw["args"]]
                self._open[raw["id"]] = len(self.steps)
                step = {"op": "call", "fn": raw["fn"], "args": arguments, "result": None}
            case "process" | "resume":
                self._open.clear()
                step = raw
            case "device":
                self._names.update({("at", address): name for name, address in raw["handles"].items()})
                step = {key: value for key, value in raw.items() if key != "handles"}
            case "host":
                start, size = raw["address"], raw["size"]
                step = {
                    "op": "host",
                    "ref": self._new("host", start),
                    "size": size,
                    "alignment": raw["alignment"],
                }
                self._ranges.append((start - GUARD, start + size + GUARD, start, step["ref"]))
            case "hold" | "failed_event":
                step = {
                    "op": raw["op"],
                    "ref": self._new("held" if raw["op"] == "hold" else "failed", raw["event"]),
                    "context": self.value(raw["context"]),
                }
            case "let_go" | "let_go_after" | "still_held":
                step = {key: value for key, value in raw.items() if key != "event"}
                step["ref"] = self._names.get(("at", raw["event"]))
            case "failure":
                step = self._failure(raw)
            case _:
                step = self.value(raw)
        self.steps.append(step)


def name_steps(raw_steps: list[RawStep]) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The trace, and the blobs that it refers to."""
    if len(raw_steps) > 2 * _MOST_STEPS:
        dropped = raw_steps[: -2 * _MOST_STEPS]
        raw_steps = [
            {"op": "opaque", "why": "the trace is too long, and only its end is kept"},
            *({**step, "check": None} for step in dropped if step["op"] == "failure"),
            *raw_steps[-2 * _MOST_STEPS :],
        ]
    namer = _Namer()
    for raw in raw_steps:
        namer.add(raw)
    return namer.steps, namer.blobs


def calls_in_progress(raw_steps: list[RawStep]) -> list[str]:
    """The functions that were entered and did not return. The latest is last."""
    returned = {step["id"] for step in raw_steps if step["op"] == "return"}
    return [step["fn"] for step in raw_steps if step["op"] == "call" and step["id"] not in returned]
