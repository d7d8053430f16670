"""How many workers a machine can carry."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import psutil

from urcts.runner.plan import Target

#: Workers take turns on a GPU, so more than this are slower.
_MOST_ON_A_GPU = 8
_MOST = 16
#: A worker's context on a card takes up to half of this, and its cases take a share of what is left.
_DEVICE_MEMORY_EACH = 1 << 30


def usable_cores(proc: Path = Path("/proc/self"), cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores of this process's affinity, or fewer if a cgroup rations its time."""
    return min(len(psutil.Process().cpu_affinity()), *map(math.ceil, _quotas(proc, cgroups)), 1 << 30)


def _quotas(proc: Path, cgroups: Path) -> Iterator[float]:
    """In cores, of the process's cgroup and of each above it, in both versions of cgroups."""
    memberships = (proc / "cgroup").read_text().splitlines() if (proc / "cgroup").exists() else []
    for _, controllers, path in (each.split(":", 2) for each in memberships):
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = Path(path.lstrip("/"))
        for folder in (cgroups / controllers / each for each in [group, *group.parents]):
            # A container sees only some of the folders, and no limit reads `max` or -1.
            with contextlib.suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    yield quota / period


def default_workers(targets: list[Target]) -> int:
    """Every worker uses every device, so the smallest decides."""
    gpus = [target for target in targets if not target.is_cpu]
    by_memory = [
        target.free_memory // _DEVICE_MEMORY_EACH for target in gpus if target.free_memory is not None
    ]
    return max(1, min(usable_cores(), _MOST_ON_A_GPU if gpus else _MOST, *by_memory))
