"""Builds the stand-in, and says how to run the Level Zero adapters over it."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from urcts.cache import is_built, mark_built
from urcts.errors import NoRuntimeError

SOURCES = Path(__file__).parent
LIBRARY = "libze_loader.so.1"
VULKAN = "libvulkan.so.1"

#: The values of URCTS_STANDIN_MODEL, which models.cpp describes.
MODELS = ("default", "integrated", "older")

# What the adapters look up, older headers do not declare, and no device here claims.
NEWER_FUNCTIONS = (
    "zeCommandListUpdateMutableCommandSignalEventExp",
    "zeCommandListUpdateMutableCommandWaitEventsExp",
)

_EXPORT = """#undef {name}
constexpr char name_of_{name}[] = "{name}";
extern "C" auto entry_of_{name}() {{ return standin::Entry<own_{name}, name_of_{name}>::call; }}
[[gnu::ifunc("entry_of_{name}")]] decltype(own_{name}) export_of_{name} __asm__("{name}");"""


def build(out: Path, headers: Path = Path("/usr/include")) -> dict[str, str]:
    """Build the library in `out` unless it is up to date, and return the environment for a run.

    `headers` is the folder that holds `level_zero/ze_api.h`.
    """
    out = out.resolve()
    prefix = Path(sys.prefix).resolve()  # where the `intel` extra has the OpenCL driver and its headers
    driver = prefix / "lib" / "libintelocl.so"
    _require(headers / "level_zero" / "ze_api.h", "install libze-dev")
    _require(driver, 'install "urcts[intel]"')

    sources = [path.read_text("utf-8") for path in sorted(SOURCES.glob("*.[ch]pp"))]
    text = "".join(sources)
    generated = {"driver.cpp": _one_unit(driver, headers, text), "stubs.cpp": _stubs(headers, text)}
    command = [
        os.environ.get("CXX", "c++"),
        *("-std=c++17", "-O1", "-Wall", "-Wextra", "-shared", "-fPIC", "-pthread"),
        *(f"-I{SOURCES}", f"-I{headers.resolve()}", f"-I{prefix / 'include'}"),
        # Its threads outlive any dlclose, and its calls to itself must not reach another loader.
        f"-Wl,-soname,{LIBRARY},-z,nodelete,-Bsymbolic",
        *generated,
        "-ldl",
    ]
    inputs = json.dumps([command, generated, sources])
    if not is_built(out / LIBRARY, inputs):
        out.mkdir(parents=True, exist_ok=True)
        for name, text in generated.items():
            (out / name).write_text(text)
        _compile(command, out)
        with suppress(FileExistsError):
            (out / VULKAN).symlink_to(LIBRARY)
        mark_built(out / LIBRARY, inputs)

    search_path = filter(None, [str(out), os.environ.get("LD_LIBRARY_PATH")])
    return {"LD_LIBRARY_PATH": os.pathsep.join(search_path)}


def _require(path: Path, remedy: str) -> None:
    if not path.exists():
        raise NoRuntimeError(f"The Level Zero stand-in needs {path}: {remedy}.")


def _one_unit(driver: Path, headers: Path, sources: str) -> str:
    """All sources as one translation unit, which reads the large headers once.

    Their functions are renamed after the headers are read, and exported behind the checks of entries.hpp.
    """
    defined, declared = sorted(_defined(sources)), _declared(headers, "ze_api.h", "zes_api.h")
    lines = [f"#define OPENCL_DRIVER {json.dumps(str(driver), ensure_ascii=False)}"]
    lines += ["#include <level_zero/zes_api.h>", '#include "entries.hpp"']
    for name in sorted(set(re.findall(r"^struct _ze_(\w+)_handle_t [{:]", sources, re.M))):
        lines.append(f"struct _ze_{name}_handle_t;")
        lines.append(
            f'template <> constexpr const char *standin::HANDLE_NAME<_ze_{name}_handle_t *> = "{name}";'
        )
    for name in defined:
        if name in declared and sources.count(f"{name}(") > 1:  # another source may call it
            lines.append(f'extern "C" decltype({name}) own_{name};')
        lines.append(f"#define {name} own_{name}")
    lines += [f'#include "{path.name}"' for path in sorted(SOURCES.glob("*.cpp"))]
    for name in defined:
        lines.append(_EXPORT.format(name=name))
        if name in declared:
            lines.append(f"static_assert(standin::agrees(own_{name}, {name}));")
    return "\n".join(lines) + "\n"


def _defined(sources: str) -> set[str]:
    return set(re.findall(r'^(?:extern "C" )?ze_result_t\s+(ze[sx]?[A-Z]\w+)\(', sources, re.M))


def _declared(headers: Path, *names: str) -> set[str]:
    text = "".join((headers / "level_zero" / name).read_text("utf-8") for name in names)
    return set(re.findall(r"ze_result_t ZE_APICALL\s+(ze\w+)\(", text))


def _stubs(headers: Path, sources: str) -> str:
    """An empty getter for each dispatch table, and a report of each function that no source defines."""
    tables = _declared(headers, "ze_ddi.h", "zes_ddi.h", "zet_ddi.h", "layers/zel_tracing_ddi.h")
    functions = _declared(headers, "ze_api.h", "zes_api.h").union(NEWER_FUNCTIONS) - _defined(sources)
    lines = ["namespace standin { unsigned missing_function(const char *); }"]
    lines += [f'extern "C" unsigned {name}() {{ return 0; }}' for name in sorted(tables)]
    for name in sorted(functions):
        lines.append(f'extern "C" unsigned {name}() {{ return standin::missing_function("{name}"); }}')
    return "\n".join(lines) + "\n"


def _compile(command: list[str], out: Path) -> None:
    """Compile beside the library and then replace it, since a process may have it mapped."""
    fresh = out / f"{LIBRARY}.{os.getpid()}"
    try:
        compiler = subprocess.run(
            [*command, "-o", str(fresh)], cwd=out, capture_output=True, text=True, check=False
        )
    except FileNotFoundError:
        raise NoRuntimeError(f"The Level Zero stand-in needs {command[0]}: install g++.") from None
    if compiler.returncode:
        raise NoRuntimeError(f"The Level Zero stand-in did not compile:\n{compiler.stderr}")
    fresh.replace(out / LIBRARY)
