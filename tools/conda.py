"""Programs and drivers from conda-forge, installed once with micromamba."""

import fcntl
import shutil
import subprocess
from pathlib import Path

from urcts.cache import cache_folder
from urcts.errors import UsageError


def _install(prefix: Path, packages: tuple[str, ...], platform: str | None) -> None:
    micromamba = shutil.which("micromamba")
    if not micromamba:
        raise UsageError(f"{' and '.join(packages)} comes from conda-forge: put micromamba on PATH")
    shutil.rmtree(prefix, ignore_errors=True)
    command = [micromamba, "create", "-q", "-y", "--override-channels", "-c", "conda-forge"]
    command += ["--platform", platform] if platform else []
    if subprocess.run([*command, "-p", prefix, *packages], check=False).returncode:
        raise UsageError(f"micromamba could not install {' '.join(packages)}")


def prefix_with(*packages: str, platform: str | None = None) -> Path:
    """A prefix that holds these packages, for this machine or for another platform, such as `win-64`."""
    prefix = cache_folder() / "conda" / "+".join(filter(None, [*packages, platform])).replace("=", "-")
    done = prefix / ".complete"
    with (cache_folder() / "conda.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            _install(prefix, packages, platform)
            done.touch()
    return prefix
