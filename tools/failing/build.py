"""Builds the library that fails a driver's calls, and gives the environment for a run with it."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from standins.level_zero import build as stand_in
from urcts.cache import cache_folder, is_built, mark_built
from urcts.errors import NoRuntimeError

SOURCES = Path(__file__).parent
#: Tells the tests which library to control.
VARIABLE = "URCTS_FAILING_DRIVER"

#: The specs of OpenCL and of its extensions let every other function that has a status run out of memory.
_NEVER_FAILS = ("clUnloadCompiler", "clUnloadPlatformCompiler")
#: Of cl_intel_global_variable_access, which the headers lack.
_UNDECLARED = ("clEnqueueReadGlobalVariableINTEL", "clEnqueueWriteGlobalVariableINTEL")
_DECLARATION = re.compile(r"^extern CL_API_ENTRY([^;(]*)CL_API_CALL\s+(cl\w+)\(([^;]*);", re.MULTILINE)


def opencl_functions(headers: Path) -> dict[str, int]:
    """Those that may fail, each with the index of its `errcode_ret`, or -1 if it returns its status."""
    text = "".join((headers / name).read_text("utf-8") for name in ("cl.h", "cl_ext.h"))
    statuses = dict.fromkeys(_UNDECLARED, -1)
    for returned, name, parameters in _DECLARATION.findall(text):
        if "errcode_ret" in parameters:  # it is the last, and a callback's own parameters do not count
            statuses[name] = re.sub(r"\([^()]*\)", "", parameters).count(",")
        elif "cl_int" in returned and name not in _NEVER_FAILS:
            statuses[name] = -1
    return statuses


def opencl() -> dict[str, str]:
    headers = Path(sys.prefix, "include", "CL")
    if not (headers / "cl_layer.h").exists():
        raise NoRuntimeError(f'The failing OpenCL layer needs {headers}: install "urcts[intel]".')
    functions = opencl_functions(headers)
    members = set(re.findall(r"\b(cl\w+);", (headers / "cl_icd.h").read_text("utf-8")))
    generated = {
        "functions.h": "".join(f"FUNCTION({name}, {status})\n" for name, status in functions.items()),
        "members.h": "".join(f"MEMBER({name})\n" for name in functions if name in members),
    }
    library = str(_compiled("opencl", generated, f"-I{headers.parent}"))
    layers = filter(None, [library, os.environ.get("OPENCL_LAYERS")])  # the first lies next to the driver
    return {VARIABLE: library, "OPENCL_LAYERS": os.pathsep.join(layers)}


def level_zero() -> dict[str, str]:
    folder = cache_folder() / "stand-ins" / "level_zero"
    environment = stand_in.build(folder)
    return {**environment, VARIABLE: str(_compiled("level_zero", {}, str(folder / stand_in.LIBRARY)))}


def _compiled(backend: str, generated: dict[str, str], *more: str) -> Path:
    library = cache_folder() / "failing" / f"liburcts_failing_{backend}.so"
    command = [
        os.environ.get("CC", "cc"),
        *("-std=gnu11", "-Wall", "-Wextra", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,nodelete"),
        *("-I.", str(SOURCES / "failing.c"), str(SOURCES / f"{backend}.c"), *more, "-o", library.name),
    ]
    inputs = json.dumps([command, generated, [path.read_text() for path in sorted(SOURCES.glob("*.[ch]"))]])
    if is_built(library, inputs):
        return library
    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:  # a process may have the old one mapped
        for file, text in generated.items():
            Path(scratch, file).write_text(text)
        try:
            compiler = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        except FileNotFoundError:
            raise NoRuntimeError(f"The failing driver needs {command[0]}: install gcc.") from None
        if compiler.returncode:
            raise NoRuntimeError(f"The failing driver did not compile:\n{compiler.stderr[:3000]}")
        Path(scratch, library.name).replace(library)
    mark_built(library, inputs)
    return library
