"""The functions of `ur_ddi.h` through which a loader takes an adapter's entry points."""

import ctypes
import re
from itertools import accumulate

from conformance.support.host import adapter_library
from conformance.support.processes import start, stop
from fixtures import POISON, check, checks, variation

TABLES = "ur_ddi.h: a function that fills a table returns INVALID_NULL_POINTER and UNSUPPORTED_VERSION"
#: Larger than any table.
ROOM = 4096


def table_functions(ur, library):
    """A table is named after the first words of its entry points."""
    stems = {stem for name in ur.spec.functions for stem in accumulate(re.findall(r"[A-Z][^A-Z]*", name))}
    names = sorted(f"urGet{stem}{kind}ProcAddrTable" for stem in stems for kind in ("", "Exp"))
    return {name: getattr(library, name) for name in names if hasattr(library, name)}


def ask_for_tables(ur, target):
    version = ur.urPlatformGetApiVersion(start(ur, target).platform).value
    functions = table_functions(ur, adapter_library(target))
    assert functions, "the adapter exports no table"
    results = {each.value: name for name, each in ur.spec.enums["ur_result_t"].members.items()}

    for name, function in functions.items():
        with variation(name):
            table = ctypes.create_string_buffer(bytes([POISON]) * ROOM, ROOM)
            code = results.get(function(version + (1 << 16), table))
            check.equal(code, "UNSUPPORTED_VERSION", "a loader of the next major version is not refused")
            check(set(table.raw) == {POISON}, "the table of another version is written")
            code = results.get(function(version, None))
            check.equal(code, "INVALID_NULL_POINTER", "a null table is not refused")
    stop(ur)


@checks("urLoaderInit", prose=TABLES)
def test_adapter_refuses_a_loader_of_another_version(ur, fresh, target):
    """Its tables have another layout, so this is all that keeps a stale adapter from being used."""
    ur.recorder.opaque("the adapter is called without the loader")
    fresh(ask_for_tables, target)
