"""The binding against the system's C compiler, which reads the installed header for itself."""

import os
import subprocess

import pytest

from urcts.runtime.binding import read_header
from urcts.runtime.locate import locate


def layouts(spec, ffi):
    for name, struct in spec.structs.items():
        yield f"sizeof({name})", ffi.sizeof(name)
        yield f"alignof({name})", ffi.alignof(name)
        fields = dict(ffi.typeof(name).fields)
        assert list(fields) == [member.name for member in struct.members]
        for member, field in fields.items():
            yield f"offsetof({name}, {member})", field.offset
            yield f"sizeof((({name} *)0)->{member})", ffi.sizeof(field.type)


def enumerators(spec, ffi):
    for name, enum in spec.enums.items():
        yield f"sizeof({name})", ffi.sizeof(name)
        yield from ffi.typeof(name).relements.items()
        yield from ((member.name, member.value) for member in enum.members.values())


def plain_types_and_macros(spec, ffi):
    for name in (*spec.aliases, *spec.handles, *spec.callbacks):
        yield f"sizeof({name})", ffi.sizeof(name)
    yield from ((name, value) for name, value in spec.constants.items() if isinstance(value, int))


@pytest.fixture(scope="module")
def header():
    return locate(None, None, None).header


def complaints(header, facts):
    """What the compiler says against (C expression, number) pairs; nothing if it agrees with all."""
    includes = ["<assert.h>", "<stdalign.h>", "<stdbool.h>", "<stddef.h>", f'"{header}"']
    lines = [f"#include {name}" for name in includes]
    lines += [f'static_assert(({text}) == {number}, "{text} is not {number}");' for text, number in facts]
    command = [os.environ.get("CC", "cc"), "-std=c2x", "-w", "-fsyntax-only", "-xc", "-"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    return done.stderr if done.returncode else ""


@pytest.mark.parametrize("facts", [layouts, enumerators, plain_types_and_macros])
def test_the_compiler_agrees(header, facts):
    listed = list(facts(*read_header(header)))
    assert len(listed) > 50
    assert complaints(header, listed) == ""


def test_the_compiler_objects_to_a_wrong_offset(header):
    assert "is not 4" in complaints(header, [("offsetof(ur_rect_offset_t, y)", 4)])
