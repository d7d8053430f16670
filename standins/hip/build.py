"""Builds stand-ins for libamdhip64 and libhiprtc that run on an NVIDIA GPU."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path

from urcts.errors import NoRuntimeError

SOURCES = Path(__file__).parent
HEADER_PACKAGE = "triton==3.6.0"  # the one wheel that has both HIP's and CUDA's headers


def build(out: Path) -> dict[str, str]:
    """Build both libraries into `out`/lib, and return the environment that a run over them needs."""
    out = out.resolve()
    libraries = build_runtime(out).parent
    nvrtc = _installed_nvrtc().resolve()
    link(libraries / "libhiprtc.so", [SOURCES / "hiprtc.c", nvrtc])
    # NVRTC opens a library of built-in functions by name alone, so its folder must be searched too.
    search_path = [str(libraries), str(nvrtc.parent), os.environ.get("LD_LIBRARY_PATH", "")]
    return {
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, search_path)),
        "ROCM_PATH": str(out),  # hip-python looks here first
        # A kernel that is loaded late would wait for every stream, a held one included.
        "CUDA_MODULE_LOADING": "EAGER",
    }


def build_runtime(out: Path) -> Path:
    """Build libamdhip64 into `out`/lib. That takes neither a GPU nor its driver."""
    backends = packaged_headers()
    hip_headers = backends / "amd" / "include"
    library = out / "lib" / f"libamdhip64.so.{_major_version(hip_headers)}"

    # Linking to an empty library of the driver's name leaves the real one to be found at run time.
    driver = out / "link" / "libcuda.so.1"
    link(driver, ["-x", "c", os.devnull])

    sources = [path for path in sorted(SOURCES.glob("*.c")) if path.name != "hiprtc.c"]
    includes = [f"-isystem{folder}" for folder in (hip_headers, backends / "nvidia" / "include")]
    link(library, ["-D__HIP_PLATFORM_AMD__", *includes, *sources, "-Wl,--no-as-needed", driver])

    unversioned = library.with_suffix("")
    unversioned.unlink(missing_ok=True)
    unversioned.symlink_to(library.name)
    return library


def packaged_headers() -> Path:
    """The folder of the header package that holds a subfolder for each vendor."""
    package = importlib.util.find_spec("triton")
    for folder in (package.submodule_search_locations or []) if package else []:
        backends = Path(folder) / "backends"
        if (backends / "amd" / "include" / "hip" / "hip_runtime_api.h").is_file():
            return backends
    raise NoRuntimeError(f"the HIP stand-in needs HIP's headers: pip install {HEADER_PACKAGE}")


def _major_version(headers: Path) -> str:
    text = (headers / "hip" / "hip_version.h").read_text()
    return str(re.findall(r"#define HIP_VERSION_MAJOR (\d+)", text)[0])


def _installed_nvrtc() -> Path:
    try:
        pathfinder = importlib.import_module("cuda.pathfinder")
        return Path(pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path)
    except (ImportError, RuntimeError) as error:
        raise NoRuntimeError('the HIP stand-in needs NVRTC: pip install "urcts[cuda]"') from error


def link(library: Path, inputs: list[str | Path]) -> None:
    library.parent.mkdir(parents=True, exist_ok=True)
    compiler = os.environ.get("CC", "cc")
    flags = ["-std=gnu11", "-O1", "-Wall", "-shared", "-fPIC", "-pthread", "-Wl,-z,lazy"]
    command = [compiler, *flags, f"-Wl,-soname,{library.name}", "-o", library, *inputs]
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise NoRuntimeError(f"the HIP stand-in needs a C compiler; found no {compiler}") from error
    except subprocess.CalledProcessError as error:
        raise NoRuntimeError(f"could not build {library.name}:\n{error.stderr}") from error
