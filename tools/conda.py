"""Programs and drivers from conda-forge, installed once with micromamba."""

import fcntl
import shutil
import subprocess

from urcts.cache import cache_folder
from urcts.errors import UsageError


def prefix_with(*packages, platform=None):
    """A prefix that holds these packages, for this machine or for another platform, such as `win-64`."""
    prefix = cache_folder() / "conda" / "+".join(filter(None, [*packages, platform])).replace("=", "-")
    done = prefix / ".complete"
    prefix.parent.mkdir(exist_ok=True)
    with (prefix.parent / f"{prefix.name}.lock").open("w") as lock:  # another process may be installing it
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            micromamba = shutil.which("micromamba")
            if not micromamba:
                raise UsageError(f"{' and '.join(packages)} comes from conda-forge: put micromamba on PATH")
            shutil.rmtree(prefix, ignore_errors=True)
            command = [
                micromamba,
                "create",
                "-q",
                "-y",
                "-p",
                prefix,
                "--override-channels",
                "-c",
                "conda-forge",
            ]
            command += ["--platform", platform] if platform else []
            if subprocess.run([*command, *packages], check=False).returncode:
                raise UsageError(f"micromamba could not install {' '.join(packages)}")
            done.touch()
    return prefix
