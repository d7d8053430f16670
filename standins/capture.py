"""Intel's own GPU driver with no GPU: in capture mode it compiles and links, and executes nothing."""

import ctypes
import os
from pathlib import Path

from urcts.errors import NoRuntimeError

#: The column of the v1 adapter. The v2 adapter cannot create a context on Debian 12's driver.
DEVICE = "level_zero-intel-graphics-0xff20"


def prepare(scratch: Path, loader_prefix: Path) -> tuple[dict[str, str], list[str]]:
    """The environment for a run over the driver of `intel-opencl-icd`, and the arguments of `urcts run`.

    `loader_prefix` holds conda-forge's `level-zero`: the adapter crashes on Debian 12's loader.
    The driver writes its capture file in `scratch`.
    """
    libraries = loader_prefix.resolve() / "lib"
    if not (libraries / "libze_loader.so.1").exists():
        raise NoRuntimeError(f"{loader_prefix} has no lib/libze_loader.so.1: install level-zero there.")
    try:
        ctypes.CDLL("libze_intel_gpu.so.1")
    except OSError as error:
        raise NoRuntimeError(
            f"Capture mode needs Intel's driver: install intel-opencl-icd. {error}"
        ) from None
    scratch.mkdir(parents=True, exist_ok=True)
    search_path = filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")])
    environment = {
        "LD_LIBRARY_PATH": os.pathsep.join(search_path),
        "NEOReadDebugKeys": "1",
        # 1 writes commands to a file. Never use another value: 2 opens a network connection.
        "SetCommandStreamReceiver": "1",
        "ProductFamilyOverride": "tgllp",
        "AUBDumpCaptureFileName": str(scratch.resolve() / "commands.aub"),
    }
    arguments = ["--backend=level_zero", "--emulated=level_zero", f"--device={DEVICE}"]
    return environment, [*arguments, "--no-execution"]
