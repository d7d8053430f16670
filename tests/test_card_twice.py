"""The library that presents one card twice, over a driver of a few lines that has one card."""

import subprocess
import sys
import textwrap

import pytest

from standins.hip.build import packaged_headers
from tests.running import compile_c, environment
from urcts.errors import NoRuntimeError
from urcts.paths import SUITE

DRIVER = """
#include <stdio.h>
static long current;
int cuDriverGetVersion(int *version) { *version = 12080; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetName(char *name, int size, int device) { sprintf(name, "card"); return device ? 101 : 0; }
int cuDevicePrimaryCtxRetain(long *context, int device) { *context = 1; return device ? 101 : 0; }
int cuCtxCreate_v2(long *context, int flags, int device) { current = *context = 2; return 0; }
int cuCtxPopCurrent_v2(long *context) { *context = current; current = 0; return 0; }
int cuCtxSetCurrent(long context) { current = context; return 0; }
int cuCtxGetCurrent(long *context) { *context = current; return 0; }
int cuCtxGetDevice(int *device) { *device = 0; return current ? 0 : 201; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *device) { *device = 7; return index ? 2 : 0; }
"""
BUILD = "import sys, pathlib, standins.cuda.build as b; print(*b.build(pathlib.Path(sys.argv[1])).values())"
PRELUDE = """
from ctypes import *
cuda = CDLL("libcuda.so.1")
def ask(function, *arguments):
    value = c_long()
    return function(byref(value), *arguments) or value.value
"""


@pytest.fixture(scope="module")
def prints(tmp_path_factory):
    try:
        packaged_headers()
    except NoRuntimeError as error:
        pytest.skip(str(error))
    folder = tmp_path_factory.mktemp("twice")
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        compile_c(DRIVER, "-shared", f"-Wl,-soname,{name}", "-o", folder / name)

    def python(search_path, *arguments):
        variables = environment(LD_LIBRARY_PATH=search_path)
        return subprocess.check_output(
            [sys.executable, "-c", *arguments], env=variables, cwd=SUITE, text=True
        )

    search_path = python(folder, BUILD, folder / "out").strip()
    return lambda source: python(search_path, PRELUDE + textwrap.dedent(source)).splitlines()


def test_there_are_two_labelled_devices_and_the_rest_is_the_drivers(prints):
    assert prints("""
        name = create_string_buffer(64)
        print(ask(cuda.cuDeviceGetCount), ask(cuda.cuDriverGetVersion))
        for device in range(3):
            print(cuda.cuDeviceGetName(name, 64, device) or name.value.decode())
        card = c_long()
        print(CDLL("libnvidia-ml.so.1").nvmlDeviceGetHandleByIndex_v2(1, byref(card)), card.value)
    """) == ["2 12080", "urcts stand-in 1 of 2 on card", "urcts stand-in 2 of 2 on card", "101", "0 7"]


def test_each_has_a_context_and_peer_access_keeps_its_rules(prints):
    assert prints("""
        first, second, again = (ask(cuda.cuDevicePrimaryCtxRetain, device) for device in (0, 1, 1))
        print(first, second, again, ask(cuda.cuCtxGetCurrent))
        cuda.cuCtxSetCurrent(second)
        print(ask(cuda.cuCtxGetDevice))
        print(*(cuda.cuCtxEnablePeerAccess(peer, 0) for peer in (second, first, first)))
        print(*(cuda.cuCtxDisablePeerAccess(first) for _ in range(2)))
    """) == ["1 2 2 0", "1", "217 0 704", "0 705"]
