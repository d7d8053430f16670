"""What CMake and git say of the folder in which a runtime was built."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path


def cmake_cache(prefix: Path) -> dict[str, str]:
    """The variables of a build tree. Empty for any other folder."""
    file = prefix / "CMakeCache.txt"
    text = file.read_text("utf-8", errors="surrogateescape") if file.is_file() else ""
    return dict(re.findall(r"^([^#/\s][^:\n]*):[A-Z]+=(.*)$", text, re.MULTILINE))


def compiler_of(prefix: Path) -> str:
    """The C++ compiler that made the build, as far as that is known."""
    return shutil.which(cmake_cache(prefix).get("CMAKE_CXX_COMPILER", "")) or os.environ.get("CXX", "c++")


def source_folders(prefix: Path) -> list[Path]:
    """UR's own sources, which in intel/llvm are not those of the whole build."""
    variables = cmake_cache(prefix)
    keys = ("unified-runtime_SOURCE_DIR", "CMAKE_HOME_DIRECTORY")
    return [Path(variables[key]) for key in keys if key in variables]


def commit_of(source: Path) -> str:
    """The commit that is checked out there, with `-dirty` if a file of UR differs. Empty without git."""

    def git(*arguments: str) -> bytes:
        command = ["git", "--no-optional-locks", "-C", str(source), *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=30).stdout.strip()

    with contextlib.suppress(OSError, subprocess.SubprocessError):
        # Sources that were only unpacked inside some other checkout have no commit.
        if git("ls-files", "include"):
            changed = git("status", "--porcelain", "--untracked-files=no", ".")
            return git("rev-parse", "HEAD").decode() + "-dirty" * bool(changed)
    return ""
