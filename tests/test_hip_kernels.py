"""Every kernel compiles with AMD's own hiprtc. That takes no GPU: see docs/stand-ins.md."""

import importlib.util
import os
from pathlib import Path

import pytest

from fixtures.backends.hip import CompileError, compile_text
from fixtures.sources import all_sources

#: Each architecture, with the number that AMD's ELF format gives it in the low byte of `e_flags`.
ARCHITECTURES = {"gfx90a": 0x3F, "gfx942": 0x4C, "gfx1100": 0x41, "gfx1201": 0x4E}
E_FLAGS = 48
#: Sources that call a function of another file, and so cannot become a code object alone.
INCOMPLETE = {"link_caller"}
SOURCES = [source for source in all_sources() if not source.opencl_only]
HIPRTC = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib", "libhiprtc.so")

pytestmark = [
    pytest.mark.skipif(not importlib.util.find_spec("hip"), reason="needs `pip install hip-python`"),
    pytest.mark.skipif(not HIPRTC.exists(), reason=f"no {HIPRTC}: set ROCM_PATH to a ROCm of 6.3 or later"),
]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_kernel_compiles(source, architecture):
    code = compile_text(source.cuda_c(), architecture)

    if source.name in INCOMPLETE:
        assert code.startswith(b"BC\xc0\xde")
    else:
        assert code.startswith(b"\x7fELF")
        assert code[E_FLAGS] == ARCHITECTURES[architecture]


def test_a_wrong_kernel_is_rejected_with_the_log():
    with pytest.raises(CompileError, match="no_such_variable"):
        compile_text("__global__ void wrong() { no_such_variable = 1; }", "gfx90a")
