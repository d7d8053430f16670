"""Hides the GPUs that a run leaves out from the adapters that would make a context on each."""

import os
from collections.abc import Iterator

from urcts.runner.plan import Target

#: These adapters start every GPU that their driver shows, in every process that lists their platform.
#: A driver heeds the first of its variables that has a value.
_VARIABLES = {"cuda": ["CUDA_VISIBLE_DEVICES"], "hip": ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]}
_NONE = "-1"


def hidings(
    targets: list[Target], present: list[str], found: dict[str, int]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each backend that has a GPU to hide, and the variables that do it.

    `present` are the backends of the loaded adapters, and `found` counts the devices of those asked.
    """
    for backend, heeded in _VARIABLES.items():
        kept = [target.device_index for target in targets if target.device.backend == backend]
        if backend not in present or len(kept) == found.get(backend):
            continue
        # The driver numbers the devices that it shows, which the user may have chosen already.
        chosen = next(filter(None, map(os.environ.get, heeded)), "")
        shown = [each.strip() for each in chosen.split(",") if each.strip()]
        names = [shown[index] if index < len(shown) else str(index) for index in kept]
        variables = {heeded[0]: ",".join(names) or _NONE}
        if kept and "ONEAPI_DEVICE_SELECTOR" in os.environ:  # whose indices no longer hold
            backends = dict.fromkeys(target.device.backend for target in targets)
            variables["ONEAPI_DEVICE_SELECTOR"] = ";".join(f"{each}:*" for each in backends)
        yield backend, variables
