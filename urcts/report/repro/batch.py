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
{settings}if not "%~1"=="" set "loader=%~f1"
if not "%~2"=="" set "header=%~f2"
if not defined CC set CC=clang

for %%f in ("%header%") do set "headers=%%~dpf."
for %%f in ("%loader%") do set "folder=%%~dpf" & set "imports=%%~dpf..\\lib\\%%~nf.lib"
if not exist "%imports%" set "imports=%loader%"
set "PATH=%folder%;%PATH%"
%CC% -std=gnu2x -g -Wall -Wextra -Wno-deprecated-declarations %CFLAGS% -I "%headers%" ^
  "%~dp0repro.c" "%imports%" %inputs% -o "%~dp0repro.exe"
if not %errorlevel%==0 exit /b 125

set runs={runs}
:again
"%~dp0repro.exe"
if %errorlevel%==1 exit /b 1
if not %errorlevel%==0 exit /b 125
set /a runs-=1
if not %runs%==0 goto again
exit /b 0
"""
#: cmd reads each line in the console's code page, which `setlocal` does not restore.
_IN_UTF_8 = """\
for /f "tokens=2 delims=:." %%p in ('chcp') do set page=%%p
chcp 65001 >nul
{}chcp %page% >nul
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
        "set loader=" + _text(loader.replace('"', "")),
        "set header=" + _text(header.replace('"', "")),
        "set inputs=" + " ".join(f'"{_path(file)}"' for file in (runtime.linked_with if runtime else [])),
        *(f'set "PATH=%PATH%;{_path(prefix / "bin")}"' for prefix in prefixes),
        *(
            f"{'' if name in needed else f'if not defined {name} '}set {name}={_text(value or '')}"
            for name, value in settable(recorded | needed).items()
        ),
    ]
    settings = "".join(f"{each}\n" for each in lines)
    return _TEMPLATE.format(
        settings=settings if settings.isascii() else _IN_UTF_8.format(settings),
        runs=10 if may_be_a_race(origin, replay) else 1,
    ).replace("\n", "\r\n")
