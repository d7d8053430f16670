"""What tests need of the operating system. What it has no counterpart of skips the case, with that reason."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import CDLL
from pathlib import Path

from fixtures import Ur, skip
from fixtures.state import current_plan
from urcts import system
from urcts.runner.plan import Target
from urcts.runtime import plug_ins
from urcts.runtime.plug_ins import adapter_file as adapter_file
from urcts.runtime.plug_ins import path_list as path_list
from urcts.system import SHARED_LIBRARY_FLAGS as SHARED_LIBRARY_FLAGS
from urcts.system import library_file as library_file


def search_path_with(*folders: Path) -> str:
    """UR_ADAPTERS_SEARCH_PATH, with these before the user's."""
    return path_list(*folders, *plug_ins.listed("UR_ADAPTERS_SEARCH_PATH"))


def adapter_path(target: Target) -> Path:
    """The library of its adapter, which this process has loaded."""
    for file in map(Path, plug_ins.loaded_libraries()):
        if plug_ins.adapter_name(file) == target.device.adapter:
            return file
    skip("the adapter is built into the loader")


def adapter_library(target: Target) -> CDLL:
    return system.load_library(adapter_path(target))


@contextmanager
def opened(files: Sequence[Path]) -> Iterator[list[Path]]:
    """Creates these files empty. Gives a list that ends up with those that were opened, in that order."""
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    with system.watching_opens(files) as order:
        yield order


def unload(ur: Ur) -> None:
    """Unload the loader, after which `ur` is of no use."""
    ur.recorder.opaque("the loader is unloaded")
    system.unload_library(ur.loader)
    if Path(current_plan().installation.loader).resolve() in system.loaded_libraries():
        skip("the system keeps this loader in the process for good")


def file_in_memory(ur: Ur) -> int:
    """The descriptor of an empty file that can be mapped, which teardown closes."""
    file = system.memory_file()
    ur.defer(os.close, file)
    return file


def let_children_take_descriptors(ur: Ur) -> None:
    """An adapter may open a handle with pidfd_getfd, which Yama lets no child use on its parent unasked."""
    system.let_inspect(os.getpid())
    ur.defer(system.let_inspect, 0)
