"""Finds out which sanitizers a build has, and what a Python process needs in order to load it."""

import mmap
import os
import platform
import subprocess
from collections.abc import Iterable
from pathlib import Path

from urcts import system
from urcts.errors import NoRuntimeError
from urcts.runtime.build_tree import compiler_of

ADDRESS, THREAD, UNDEFINED = "AddressSanitizer", "ThreadSanitizer", "UndefinedBehaviorSanitizer"
#: By sanitizer: a symbol that its instrumented code needs, and what gcc and clang call its library.
#: `__asan_init` will not do, since UR's layer for device sanitizers refers to it in every build.
_MARKS = {
    ADDRESS: (b"__asan_version_mismatch_check", "asan", "asan"),
    THREAD: (b"__tsan_func_entry", "tsan", "tsan"),
    UNDEFINED: (b"__ubsan_handle_", "ubsan", "ubsan_standalone"),
}
#: A crash stays a signal, and a report is read from the output and not from the exit code.
_COMMON = (
    "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:exitcode=0:allocator_may_return_null=1"
    ":stack_trace_format='    #%n %f at %s:%l in %m':color=never:print_summary=1"
)
_OPTIONS = {
    # CUDA maps memory where the shadow's gap would be. Leaks are looked for after each case.
    ADDRESS: ("ASAN_OPTIONS", "protect_shadow_gap=0:leak_check_at_exit=0:verify_asan_link_order=0"),
    # A driver that is not instrumented seems to race in each memcpy, since its own locks cannot be seen.
    THREAD: ("TSAN_OPTIONS", "ignore_noninstrumented_modules=1:report_signal_unsafe=0:report_thread_leaks=0"),
    UNDEFINED: ("UBSAN_OPTIONS", "print_stacktrace=1:report_error_type=1"),
}
#: Intel's GPU driver opens libraries with RTLD_DEEPBIND, at which a sanitizer ends the process.
NO_DEEP_BINDING = {"NEOReadDebugKeys": "1", "DisableDeepBind": "1"}


def found_in(libraries: Iterable[Path]) -> list[str]:
    found = set()
    for library in libraries:
        if library.stat().st_size:
            with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                found |= {name for name, (mark, *_) in _MARKS.items() if data.find(b"\0" + mark) >= 0}
    return sorted(found)


def flags(sanitizers: list[str]) -> list[str]:
    """For a link of instrumented objects."""
    return [
        f"-fsanitize={name.removesuffix('Sanitizer').removesuffix('Behavior').lower()}" for name in sanitizers
    ]


def _library(compiler: str, *names: str) -> str:
    for name in names:
        try:
            asked = subprocess.run([compiler, f"-print-file-name={name}"], capture_output=True, text=True)
        except OSError:
            break
        if os.path.isabs(path := asked.stdout.strip()):
            return os.path.realpath(path)
    raise NoRuntimeError(
        f"this build has a sanitizer, and {compiler} does not know its library, {names[-1]}. "
        "Set CXX to the compiler that made the build."
    )


def preloads(sanitizers: list[str], prefix: Path) -> list[str]:
    """Their libraries come first in a process. They intercept `throw`, so C++'s must be there by then."""
    if not sanitizers:
        return []
    compiler, machine = compiler_of(prefix), platform.machine()
    own = [
        _library(compiler, f"libclang_rt.{clang}.so", f"libclang_rt.{clang}-{machine}.so", f"lib{gcc}.so")
        for _, gcc, clang in map(_MARKS.__getitem__, sanitizers)
    ]
    return [*own, _library(compiler, "libstdc++.so")]


def environment(sanitizers: list[str], libraries: list[str], *more: str) -> dict[str, str]:
    """For a process that loads the build. The user's own options come after ours, and so win."""
    variables = {
        variable: ":".join(filter(None, [_COMMON, options, os.environ.get(variable), *more]))
        for variable, options in map(_OPTIONS.__getitem__, sanitizers)
    }
    if libraries:
        variables[system.PRELOAD] = " ".join(filter(None, [*libraries, os.environ.get(system.PRELOAD)]))
    if ADDRESS in sanitizers:  # the leak checker cannot follow pointers through Python's own arenas
        variables["PYTHONMALLOC"] = "malloc"
    return variables
