"""The text of `repro.cmd`, which does on Windows what `repro.sh` does on Linux."""

import re
from pathlib import PureWindowsPath

from urcts.report.repro.origin import Origin
from urcts.report.repro.replay import Replay
from urcts.report.repro.script import may_be_a_race, settable, variables_of
from urcts.results.text import line

_TEMPLATE = """\
@echo off
rem Compiles and runs repro.c. Exits 1 while the bug is there, 0 once it is fixed, and 125 on any other error.
rem To try another build: repro.cmd path\\to\\ur_loader.dll path\\to\\ur_api.h
rem CC names clang, icx or MinGW's gcc for the Universal C Runtime.
setlocal DisableDelayedExpansion
{code_page}set loader={loader}
set header={header}
if not "%~1"=="" set "loader=%~f1"
if not "%~2"=="" set "header=%~f2"
if not defined CC set CC=clang

for %%f in ("%header%") do set "headers=%%~dpf."
for %%f in ("%loader%") do set "folder=%%~dpf" & set "imports=%%~dpf..\\lib\\%%~nf.lib"
if not exist "%imports%" set "imports=%loader%"
set "PATH=%folder%;%PATH%"
{folders}%CC% -std=gnu2x -g -Wall -Wextra -Wno-deprecated-declarations %CFLAGS% -I "%headers%" ^
  "%~dp0repro.c" "%imports%"{inputs} -o "%~dp0repro.exe"
if not %errorlevel%==0 exit /b 125

{variables}set runs={runs}
:again
"%~dp0repro.exe"
if %errorlevel%==1 exit /b 1
if not %errorlevel%==0 exit /b 125
set /a runs-=1
if not %runs%==0 goto again
exit /b 0
"""


def _text(value: object) -> str:
    """What cmd reads as this text, outside quotes."""
    return re.sub(r'[\^&|<>()"]', r"^\g<0>", line(str(value))).replace("%", "%%")


def _path(value: object) -> str:
    """For use inside quotes, which no path can hold."""
    return line(str(value)).replace('"', "").replace("%", "%%")


def batch_script(origin: Origin, replay: Replay) -> str:
    runtime = origin.runtime
    loader, header = (runtime.loader, runtime.header) if runtime else ("ur_loader.dll", "ur_api.h")
    prefixes = [each.parent for each in PureWindowsPath(header).parents[:2] if each.name == "include"]
    recorded, needed = variables_of(origin, replay)
    lines = [
        f"{'' if name in needed else f'if not defined {name} '}set {name}={_text(value or '')}\n"
        for name, value in settable(recorded | needed).items()
    ]
    fields = {
        "loader": _text(loader.replace('"', "")),
        "header": _text(header.replace('"', "")),
        "folders": "".join(f'set "PATH=%PATH%;{_path(prefix / "bin")}"\n' for prefix in prefixes),
        "inputs": "".join(f' "{_path(file)}"' for file in (runtime.linked_with if runtime else [])),
        "variables": "".join(lines),
        "runs": "10" if may_be_a_race(origin, replay) else "1",
    }
    code_page = "" if "".join(fields.values()).isascii() else "chcp 65001 >nul\n"
    return _TEMPLATE.format(code_page=code_page, **fields).replace("\n", "\r\n")
