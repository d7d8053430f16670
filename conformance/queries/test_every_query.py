"""Every enumerator of every query function in the header: its protocol, and what is known of its value."""

from contextlib import contextmanager
from functools import cache

import pytest

from conformance.queries import protocol
from conformance.queries.protocol import Question
from conformance.queries.subjects import subjects
from conformance.support.handles import info_function
from conformance.support.unclear import queue_hints, true_is_one, unchecked_argument
from fixtures import POISON, Handle, check, checks, current_spec, raises, unclear, variation

OPTIONAL = "PROG, Object Queries: only a query that is tagged optional may be unsupported"
LATER = "INTRO, Application Binary Interface: a later minor version may append enumerators"
#: Far beyond every enumerator of the header, the experimental ones included.
UNKNOWN_QUERY = 0x7000_0000


@cache
def sentences(function):
    """What the header says of this function's buffer, its size and its refusals."""
    declared = current_spec().functions[function]
    quoted = [f"{parameter.name}: {parameter.doc}" for parameter in declared.parameters]
    quoted += [
        each.text
        for each in declared.conditions
        if not each.expression and each.code in ("INVALID_SIZE", "UNSUPPORTED_ENUMERATION")
    ]
    quoted += [text for text in declared.details if text.startswith("Quer")]
    return [checks(function, says=quoted, prose=OPTIONAL)]


def writes_through_pointers(function, query):
    return query.short == "BINARIES"


@contextmanager
def references_unchanged(ur, *candidates):
    """A query lends a handle. An event is left out: an adapter may drop its own reference at any time."""
    counted = [
        each
        for each in candidates
        if isinstance(each, Handle)
        and info_function(each.ctype)
        and each.ctype not in ("ur_platform_handle_t", "ur_event_handle_t")
        and ur.has(info_function(each.ctype))
    ]
    before = [ur.info(each, "REFERENCE_COUNT") for each in counted]
    yield
    after = [ur.info(each, "REFERENCE_COUNT") for each in counted]
    check.equal(after, before, "the query changes a reference count")


def examine(question, known):
    size = question.size()
    if not protocol.check_size(question, size):
        return
    data = protocol.check_exact_buffer(question, size) if size else b""
    protocol.check_range(question, data)
    if question.query.short in known:
        check.equal(question.decode(data), known[question.query.short], "the value is wrong")
    if question.takes_size:
        protocol.check_long_buffer(question, size, data)
        if size:
            protocol.check_short_buffer(question, size)


@pytest.mark.parametrize(
    ("function", "query"), protocol.every_query(lambda *each: not writes_through_pointers(*each), sentences)
)
@unclear(
    "The spec does not say whether the bytes after an answer are kept.", "bytes after the answer are written*"
)
@true_is_one("the boolean is neither 0 nor 1*")
@queue_hints("the value is wrong (*", cases="urQueueGetInfo-FLAGS")
@unclear(
    "The spec does not say that a pointer may point inside an allocation.",
    "the value is wrong (* + *",
    cases="urUSMGetMemAllocInfo-*",
)
@unchecked_argument("a short buffer gives *", cases="urKernelGetInfo-ATTRIBUTES")
@unclear(
    "The spec does not say what a program without source gives.",
    "the string does not end exactly at its size*",
    cases="urProgramGetInfo-SOURCE",
)
def test_query(ur, objects, function, query):
    for subject in subjects(objects, function, query.short):
        gives_handle = "_handle_t" in query.type
        involved = [*subject.arguments.values(), subject.known.get(query.short)] if gives_handle else []
        with variation(subject.label), references_unchanged(ur, *involved):
            examine(Question(ur, function, query, subject.arguments), subject.known)


@pytest.mark.parametrize(("function", "query"), protocol.every_query(writes_through_pointers))
def test_query_that_fills_the_callers_buffers(ur, memory, kernels, function, query):
    program = kernels.program("basic")
    question = Question(ur, function, query, {"hProgram": program})
    (length,) = ur.info(program, "BINARY_SIZES")
    size = question.size()
    assert size == ur.ffi.sizeof("void *"), "the size is not that of one pointer for each device"

    def ask(offered, want_size):
        binary = memory.host(length)
        pointers = binary.address.to_bytes(size, "little") + bytes(size)
        reply = question.ask(offered, 2 * size, pointers, want_size)
        check.data(reply.data, pointers, "the caller's pointers are changed")
        return reply, binary.read().tobytes()

    alone, first = ask(size, want_size=False)
    both, second = ask(size, want_size=True)
    check.equal(
        (alone.code, both.code, both.size), ("SUCCESS", "SUCCESS", size), "an exact buffer is refused"
    )
    check(first[-16:] != bytes([POISON]) * 16, "the end of the binary is not written")
    check.data(second, first, "the value changes when the size is asked for too")
    short, unused = ask(size - 1, want_size=False)
    check(short.code == "INVALID_SIZE", f"a short buffer gives {short.code}", short.code)
    check(set(unused) == {POISON}, "a short buffer is written to")
    spare, third = ask(2 * size, want_size=True)
    if check(spare.code == "SUCCESS", f"a buffer with spare room gives {spare.code}", spare.code):
        check.equal(spare.size, size, "with spare room, pPropSizeRet is not the real size")
        check.data(third, first, "spare room changes the value")


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(function, marks=checks(function, prose=LATER))
        for function in current_spec().functions
        if current_spec().queries(function)
    ],
)
def test_query_of_a_later_header_should_be_refused(ur, objects, function):
    """No layer runs, as when an application meets an older adapter. The spec leaves the code to the layer."""
    queries = [query for query in ur.spec.queries(function) if query.type]
    subject = subjects(objects, function, queries[0].short)[0]
    *_, value, size = ur.spec.functions[function].parameters
    answer = ur.poisoned("uint8_t", 64)
    room = {"propSize": answer.size} if ur.spec.functions[function].parameter("propSize") else {}
    outputs = {value.name: answer, size.name: ur.poisoned("size_t")}

    with raises("INVALID_ENUMERATION", "UNSUPPORTED_ENUMERATION", should=True):
        ur.call(function, **subject.arguments, propName=UNKNOWN_QUERY, **room, **outputs)

    check.should(not answer.written, "an unknown query is answered", answer.data)
