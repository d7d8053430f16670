"""The rules that every query follows, whatever it answers: sizes, buffers and the range of its type."""

from dataclasses import dataclass

import pytest

from fixtures import POISON, Flags, Name, UrError, check, checks, current_spec, unsupported
from fixtures.repeatable import THE_DIFFERENCE

#: Answers that may change between two calls.
VARYING = {"GLOBAL_MEM_FREE", "CURRENT_CLOCK_THROTTLE_REASONS", "FAN_SPEED", "EMPTY"}
#: Unlike `POISON` in every bit, so that no byte of an answer can pass for both.
OTHER_POISON = POISON ^ 0xFF
LARGEST_ANSWER = 1 << 24
#: What a reproducer asks of a call with a short buffer.
REFUSED = {"kind": "result", "accepted": ["INVALID_SIZE"]}


def every_query(wanted, claims=lambda function: []):
    """A parameter for each enumerator of each query function in the header."""
    spec = current_spec()
    return [
        pytest.param(
            function,
            query,
            id=f"{function}-{query.short}",
            marks=[checks(function, enumerator=query.name), *claims(function)],
        )
        for function in spec.functions
        for query in spec.queries(function)
        if query.type and wanted(function, query)
    ]


@dataclass
class Reply:
    code: str
    #: `pPropSizeRet`, or None if it was not asked for or not written.
    size: int | None
    #: The whole buffer, also beyond `propSize`.
    data: bytes


class Question:
    """One query of one object."""

    def __init__(self, ur, function, query, arguments):
        self.ur, self.query, self.arguments = ur, query, arguments
        self.function = ur.spec.functions[function]
        element, bracket, length = query.type.rstrip("]").partition("[")
        self.element, self.is_array = element.strip(), bool(bracket)
        self.element_size = ur.poisoned(self.element).size
        self.fixed_size = None if bracket and not length else self.element_size * int(length or 1)
        self.takes_size = bool(self.function.parameter("propSize"))
        *_, self._value, self._size = self.function.parameters

    def ask(self, size=0, room=None, fill=POISON, want_size=True):
        """Offer `size` bytes of a buffer that has `room`. With no room, there is no buffer."""
        buffer = self.ur.poisoned("uint8_t", room) if room else None
        if buffer and fill != POISON:
            self.ur.ffi.memmove(
                buffer.pointer, fill if isinstance(fill, bytes) else bytes([fill]) * room, room
            )
        returned = self.ur.poisoned("size_t") if want_size else None
        values = {self._value.name: buffer, self._size.name: returned}
        values.update({"propSize": size} if self.takes_size else {})
        code = self.ur.result(self.function.name, **self.arguments, propName=self.query.short, **values)
        written = returned.value if returned and returned.written else None
        return Reply(code, written, buffer.data if buffer else b"")

    def size(self):
        """Ask for the size alone. This is where a query may be refused."""
        reply = self.ask()
        if reply.code != "SUCCESS":
            self._refused(reply.code)
        assert reply.size is not None, "pPropSizeRet is not written"
        assert reply.size <= LARGEST_ANSWER, "the size is absurd"
        return reply.size

    def _refused(self, code):
        room = self.fixed_size or 1024
        reply = self.ask(room, room)
        check(reply.code != "SUCCESS", "the size is refused and the value is given")
        if self.query.deprecated and code in ("INVALID_ENUMERATION", "UNSUPPORTED_ENUMERATION"):
            unsupported(self.query.short, f"{self.query.name} is deprecated")
        # The pool queries share an enumeration, of which each function answers its own half.
        other_half = self.query.name.endswith("_EXP") != self.function.experimental
        if code == "UNSUPPORTED_ENUMERATION" and other_half and self.function.name.startswith("urUSMPool"):
            unsupported(self.query.short, f"{self.query.name} belongs to the other pool query")
        raise UrError(self.function.name, code, self.query.short)

    def decode(self, data):
        """The bytes as the declared type, in the form of `ur.info`."""
        if self.element == "char":
            return data.partition(b"\0")[0].decode(errors="backslashreplace") if self.is_text else data
        count = len(data) // self.element_size
        typed = self.ur.poisoned("uint8_t" if self.element == "bool" else self.element, count)
        self.ur.ffi.memmove(typed.pointer, data, typed.size)
        return typed.values if self.is_array else typed.value

    @property
    def is_text(self):
        is_data = self.query.short == "IL" or "not null-terminated" in self.query.doc
        return self.element == "char" and not is_data

    def promises(self, words):
        """Whether the header says this of a short buffer."""
        sizes = [each.code for each in self.function.conditions if "propSize" in each.text]
        return words in self._value.doc or words in sizes


def check_size(question, size):
    if question.fixed_size is None:
        return check(size % question.element_size == 0, "the size is no multiple of the element's", size)
    return check.equal(size, question.fixed_size, "the size is not that of the declared type")


def check_exact_buffer(question, size):
    """Returns the answer's bytes."""
    alone = question.ask(size, size, want_size=False)
    if alone.code != "SUCCESS":
        raise UrError(question.function.name, alone.code, question.query.short)
    both = question.ask(size, size, fill=OTHER_POISON)
    if check(both.code == "SUCCESS", f"asking for the value and the size gives {both.code}", both.code):
        check.equal(both.size, size, "the size changes when the value is asked for too")
        pairs = zip(alone.data, both.data, strict=True)
        unwritten = [index for index, pair in enumerate(pairs) if pair == (POISON, OTHER_POISON)]
        is_padded = question.element in question.ur.spec.structs
        if is_padded or check(not unwritten, "bytes of the answer are not written", unwritten[:16]):
            check_same(question, both.data, alone.data, "the value changes when the size is asked for too")
    return alone.data


def check_same(question, observed, expected, symptom):
    if question.query.short not in VARYING:
        check.equal(question.decode(observed), question.decode(expected), symptom, THE_DIFFERENCE)


def check_long_buffer(question, size, data):
    for spare, want_size in ((1, True), (size + 64, True), (question.element_size, False)):
        reply = question.ask(size + spare, size + spare, want_size=want_size)
        if not check(reply.code == "SUCCESS", f"a buffer with spare room gives {reply.code}", reply.code):
            return
        if want_size:
            check.equal(reply.size, size, "with spare room, pPropSizeRet is not the real size")
        check.data(reply.data[size:], bytes([POISON]) * spare, "bytes after the answer are written")
        if size:
            check_same(question, reply.data[:size], data, "spare room changes the value")


def check_short_buffer(question, size):
    """The memory is really there, so an adapter that ignores `propSize` does no harm."""
    before = bytes([POISON]) * size
    for offered, want_size in dict.fromkeys([(size - 1, False), (size - 1, True), (size // 2, False)]):
        reply = question.ask(offered, size, want_size=want_size)
        symptom = f"a short buffer gives {reply.code}"
        must = reply.code == "SUCCESS" or question.promises("INVALID_SIZE")
        right = (check if must else check.should)(reply.code == "INVALID_SIZE", symptom, offered, REFUSED)
        if not check.data(reply.data[offered:], before[offered:], "a short buffer is overrun"):
            return
        untouched = check if question.promises("is not used") else check.should
        if not untouched.data(reply.data, before, "a short buffer is written to") or not right:
            return


def check_range(question, data):
    if question.is_text:
        check(
            data.find(b"\0") == len(data) - 1 >= 0, "the string does not end exactly at its size", data[-40:]
        )
    elif question.element in ("ur_bool_t", "bool"):
        check(set(data) <= {0, 1}, "the boolean is neither 0 nor 1", data)
    elif question.element != "char":
        answer = question.decode(data)
        for item in answer if question.is_array else [answer]:
            members = item.items() if isinstance(item, dict) else [("the value", item)]
            for name, member in members:
                if isinstance(member, Name | Flags):
                    check(member.known, f"{name} is outside its enumeration", member)
