"""Builds the libraries that present one NVIDIA card as two devices."""

import ctypes
import os
from pathlib import Path

from standins.hip.build import link, packaged_headers
from urcts.errors import NoRuntimeError

SOURCES = Path(__file__).parent
_LIBRARIES = {"libcuda.so.1": "twice.c", "libnvidia-ml.so.1": "management.c"}


class _LinkMap(ctypes.Structure):
    """The start of what a handle from dlopen points to."""

    _fields_ = (("address", ctypes.c_size_t), ("path", ctypes.c_char_p))


def _installed(name: str) -> Path:
    try:
        return Path(os.fsdecode(_LinkMap.from_address(ctypes.CDLL(name)._handle).path)).resolve()
    except OSError as error:
        raise NoRuntimeError(f"presenting a card twice needs NVIDIA's driver: {error}") from None


def build(out: Path, search_path: str = "") -> dict[str, str]:
    """Build the libraries into `out`/lib, and return the environment that puts them first."""
    out = out.resolve()
    headers = packaged_headers() / "nvidia" / "include"
    (out / "lib").mkdir(parents=True, exist_ok=True)
    for name, source in _LIBRARIES.items():
        # The real library has the same soname, so it is linked as an empty one of another name.
        real, empty = out / "lib" / f"real-{name}", out / "link" / f"real-{name}"
        installed = _installed(name)
        real.unlink(missing_ok=True)
        real.symlink_to(installed)
        link(empty, ["-x", "c", os.devnull])
        options = [f"-isystem{headers}", f'-DREAL_LIBRARY="{real.name}"', "-Wl,-Bsymbolic,--no-as-needed"]
        link(out / "lib" / name, [*options, SOURCES / source, empty, "-ldl"])
    folders = [str(out / "lib"), search_path or os.environ.get("LD_LIBRARY_PATH", "")]
    return {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders))}
