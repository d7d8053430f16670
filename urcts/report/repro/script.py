"""The text of `repro.sh`, which compiles the program and runs it in the recorded environment."""

import re
from pathlib import PurePosixPath

from urcts.report.repro.origin import Origin
from urcts.report.repro.replay import Replay
from urcts.results import variables
from urcts.results.text import shell

#: None removes one.
Variables = dict[str, str | None]

_TEMPLATE = """\
#!/bin/sh
# Compiles and runs repro.c. Exits 1 while the bug is there, 0 once it is fixed, and 125 on any other error.
# To try another build: sh repro.sh path/to/libur_loader.so path/to/ur_api.h
loader={loader}
header={header}
loader=${{1:-$loader}} header=${{2:-$header}} here=$(dirname -- "$0")

export LD_LIBRARY_PATH="$(dirname -- "$loader")"{folders}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"
${{CC:-cc}} -std=gnu2x -g -Wall -Wextra -Wno-deprecated-declarations $CFLAGS -I "$(dirname -- "$header")" \\
  "$here/repro.c" {inputs} -pthread -ldl -o "$here/repro" || exit 125

{variables}{run}
[ $status = 0 ] || [ $status = 1 ] || exit 125
exit $status
"""
#: Whoever is sent the script has the driver in another place, or has the system's.
_DRIVER = """\
for driver in {path} "$(dirname -- "$loader")"/{name}; do
  [ "${{OCL_ICD_FILENAMES+set}}" ] || [ ! -e "$driver" ] || export OCL_ICD_FILENAMES="$driver"
done"""
_ONCE = """\
"$here/repro"
status=$?"""
_REPEATEDLY = """\
# The bug may be a race, so one clean run proves little.
for run in 1 2 3 4 5 6 7 8 9 10; do
  "$here/repro"
  status=$?
  [ $status = 0 ] || break
done"""


def _library_folders(loader: PurePosixPath, header: PurePosixPath) -> list[PurePosixPath]:
    """Where the runtime's own libraries lie, apart from the folder of the loader in use."""
    prefix = next((folder.parent for folder in header.parents[:2] if folder.name == "include"), None)
    folders = (
        [loader.parent] if prefix and loader.is_relative_to(prefix) else [prefix / "lib"] if prefix else []
    )
    if prefix and prefix.parent.name == "compiler":  # oneAPI keeps these beside the compiler
        folders += [prefix.parent.parent / part / "latest/lib" for part in ("umf", "tbb", "tcm")]
    return folders


def _link_inputs(loader: PurePosixPath, needed: list[str], folders: list[PurePosixPath]) -> str:
    if loader.suffix == ".a":
        return " ".join(['-Wl,--start-group "$loader"', *map(shell, needed), "-Wl,--end-group -lstdc++ -lm"])
    # A thin loader may leave most functions to the library that it depends on.
    return '"$loader"' if loader.parent in folders else '-Wl,--copy-dt-needed-entries "$loader"'


def variables_of(origin: Origin, replay: Replay) -> tuple[Variables, Variables]:
    """What the run happened to have, which gives way to the caller's own, and what the case needs."""
    # Results of an earlier release may hold any variable.
    recorded = variables.sorted_out(origin.runtime.environment)[0] if origin.runtime else {}
    return {**recorded}, {**(origin.device.environment if origin.device else {}), **replay.environment}


def settable(wanted: Variables) -> Variables:
    """A script's own are in lower case."""
    return {name: value for name, value in wanted.items() if re.fullmatch(r"[A-Z]\w*", name, re.ASCII)}


def _variables(recorded: Variables, needed: Variables) -> list[str]:
    lines = []
    for name, value in settable(recorded | needed).items():
        if value is None:
            lines.append(f"unset {name}")
        elif name == "OCL_ICD_FILENAMES" and name not in needed and re.fullmatch("/[^:]+", value):
            lines.append(_DRIVER.format(path=shell(value), name=shell(PurePosixPath(value).name)))
        else:
            lines.append(
                ("" if name in needed else f'[ "${{{name}+set}}" ] || ') + f"export {name}={shell(value)}"
            )
    return lines


def may_be_a_race(origin: Origin, replay: Replay) -> bool:
    """Commands run beside the program, so a crash or a hang after one can depend on timing."""
    enqueues = any(step.get("fn", "").startswith("urEnqueue") for step in replay.steps.values())
    return origin.case.stability == "flaky" or (enqueues and replay.check["kind"] == "death")


def shell_script(origin: Origin, replay: Replay) -> str:
    runtime = origin.runtime
    loader = PurePosixPath(runtime.loader if runtime else "libur_loader.so")
    header = PurePosixPath(runtime.header if runtime else "ur_api.h")
    folders = _library_folders(loader, header)
    borrowed = [runtime.icd_loader_folder] if runtime and runtime.icd_loader_folder else []
    return _TEMPLATE.format(
        loader=shell(str(loader)),
        header=shell(str(header)),
        folders="".join(f":{shell(str(folder))}" for folder in [*folders, *borrowed]),
        variables="".join(f"{line}\n" for line in _variables(*variables_of(origin, replay))),
        run=_REPEATEDLY if may_be_a_race(origin, replay) else _ONCE,
        inputs=_link_inputs(loader, runtime.linked_with if runtime else [], folders),
    )
