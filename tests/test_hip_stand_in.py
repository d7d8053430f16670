"""The HIP stand-in compiles, and behaves as promised where that takes no GPU."""

import cffi
import pytest

from standins.hip import build
from urcts.errors import NoRuntimeError

HIP_ERROR_NOT_SUPPORTED = 801
NULL = cffi.FFI().NULL


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The stand-in over an empty driver, so any call that reaches CUDA would end the process."""
    try:
        build.packaged_headers()
    except NoRuntimeError as error:
        pytest.skip(str(error))
    out = tmp_path_factory.mktemp("hip")
    path = build.build_runtime(out)
    # ctypes always binds every symbol at once, which the empty driver cannot satisfy.
    ffi = cffi.FFI()
    ffi.cdef("int hipTexObjectCreate(void *, void *, void *, char *);")
    ffi.cdef("int hipStreamWaitEvent(void *, void *, unsigned);")
    driver = ffi.dlopen(str(out / "link" / "libcuda.so.1"))
    stand_in = ffi.dlopen(str(path), ffi.RTLD_LAZY)
    yield stand_in
    ffi.dlclose(stand_in)
    ffi.dlclose(driver)


def test_what_is_left_out_is_refused_aloud(library, capfd):
    assert library.hipTexObjectCreate(NULL, NULL, NULL, b"view") == HIP_ERROR_NOT_SUPPORTED
    assert capfd.readouterr().err == "urcts-stand-in: refused views of textures\n"


def test_a_dropped_wait_reports_success(library, monkeypatch):
    monkeypatch.setenv("URCTS_STANDIN_FAULT", "drop_wait")
    assert library.hipStreamWaitEvent(NULL, NULL, 0) == 0


def test_a_missing_compiler_is_named(library, monkeypatch, tmp_path):
    monkeypatch.setenv("CC", str(tmp_path / "no-such-compiler"))
    with pytest.raises(NoRuntimeError, match=r"needs a C compiler.*no-such-compiler"):
        build.build_runtime(tmp_path)
