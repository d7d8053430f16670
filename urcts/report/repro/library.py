"""The parts of `support/` that a program uses."""

import re
from functools import cache
from pathlib import Path
from string import Template

_FOLDER = Path(__file__).with_name("support")
#: The backends on which a program can hold an event, with the names of their drivers.
DRIVERS = {
    "opencl": ["libOpenCL.so.1", "OpenCL.dll"],
    "level_zero": ["libze_loader.so.1", "ze_loader.dll"],
    "cuda": ["libcuda.so.1", "nvcuda.dll"],
    "hip": ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "amdhip64_7.dll", "amdhip64_6.dll"],
}


@cache
def _parts(file: str) -> dict[str, tuple[list[str], str]]:
    pieces = re.split(r"^//: (.*)\n", (_FOLDER / f"{file}.c").read_text("utf-8"), flags=re.MULTILINE)[1:]
    heads = [head.split() for head in pieces[::2]]
    return {head[0]: (head[1:], text.strip()) for head, text in zip(heads, pieces[1::2], strict=True)}


def support(used: set[str], backend: str, lists_adapters: bool) -> str:
    """These parts and what they need. `lists_adapters`: this release's `urPlatformGet` takes a list."""
    parts = _parts("common") | (_parts(backend) if used & {"hold", "failed_event"} else {})
    wanted = {"base", *used}
    for name in reversed(parts):
        if name in wanted:
            wanted.update(parts[name][0])
    text = "\n\n".join(text for name, (_, text) in parts.items() if name in wanted and text)
    if not parts["before_leaving"][1]:
        text = text.replace("  $BEFORE_LEAVING\n", "")
    return Template(text).substitute(
        BEFORE_LEAVING="open_all_gates();",
        ADAPTERS="&adapter, 1" if lists_adapters else "adapter",
        DRIVER_FILES=", ".join(f'"{file}"' for file in DRIVERS.get(backend, [])),
    )
