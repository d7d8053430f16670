"""An adapter that cannot start takes neither the process nor another adapter with it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from conformance.support.host import SHARED_LIBRARY_FLAGS, adapter_file, library_file, search_path_with
from conformance.support.processes import backends, do_some_work, scratch_folder, stop
from fixtures import OUT, check, checks, identify, list_devices, raises, skip
from fixtures.process import find_handles
from fixtures.state import current_plan

RULE = "INTRO, Adapter Discovery: the loader offers each adapter that it has found and could start"
STEPS = ["load", "no_tables", "first_table", "empty_table", "later_table", "get", "no_adapter"]


def library_that_fails_at(step):
    library, header = scratch_folder() / library_file("failing"), Path(current_plan().installation.header)
    if step == "load":
        library.write_text("This is no library.")
        return library
    tables = header.with_name("ur_ddi.h")
    if not tables.exists() or "urGetAdapterProcAddrTable" not in tables.read_text("utf-8"):
        skip("needs a ur_ddi.h beside the header, with a table for adapters")
    compiler = shutil.which(os.environ.get("CC", "cc")) or skip("needs a C compiler")
    hiding = ["-DNO_TABLES"] * (step == "no_tables")
    source = Path(__file__).with_name("failing_adapter.c")
    folders = [f"-I{each}" for each in header.parents[:2]]
    subprocess.run([compiler, *SHARED_LIBRARY_FLAGS, *hiding, *folders, source, "-o", library], check=True)
    return library


def work_beside_it(ur, target):
    if check(target.device.backend in backends(ur), "the sound adapter is not offered"):
        do_some_work(ur, find_handles(ur, target).device, 1)
        stop(ur)


@checks("urLoaderInit", "urAdapterGet", prose=RULE)
@pytest.mark.parametrize("step", STEPS)
def test_sound_adapter_works_beside_one_that_fails(fresh, target, step):
    """It has the names of other backends' adapters, so that it comes before and after the sound one."""
    if "UR_ADAPTERS_FORCE_LOAD" in os.environ:
        skip("the loader does not search for adapters")
    failing = library_that_fails_at(step)
    for backend in {"cuda", "hip", "native_cpu", "opencl"} - {target.device.backend}:
        shutil.copy(failing, failing.with_name(adapter_file(backend)))
    environment = {
        "UR_ADAPTERS_SEARCH_PATH": search_path_with(failing.parent),
        "ONEAPI_DEVICE_SELECTOR": None,
    }

    fresh(work_beside_it, target, environment=environment | {"URCTS_FAILING_STEP": step})


def count_devices(ur, adapter):
    return sum(len(list_devices(ur, each)) for each in ur.fetch("urPlatformGet", hAdapter=adapter))


def look_for_devices(ur, backend):
    """Any call may fail. Twice, since an adapter may remember only half of its first failure."""
    found = []
    for _ in range(2):
        for adapter in ur.fetch("urAdapterGet") if backends(ur) else []:
            count = ur.poisoned("uint32_t", initial=0)
            if identify(ur, adapter)[0] == backend:
                ur.result("urPlatformGet", adapter, pNumPlatforms=count)
                found.append(count_devices(ur, adapter) if count.value else 0)
    check(len(set(found)) <= 1, "a second look finds other devices", found)
    ur.release_all(lambda _error: None)
    ur.result("urLoaderTearDown")
    return any(found)


@checks("urLoaderInit", prose=RULE)
def test_adapter_with_no_device_starts_and_stops(fresh, target, native):
    hiding = native.hiding_devices(scratch_folder())

    if fresh(look_for_devices, target.device.backend, environment=hiding).value:
        skip("the driver's devices cannot be hidden")


def count_platforms(ur, backend):
    """INVALID_VALUE and INVALID_SIZE would blame the caller, whose arguments are sound.

    Gives the number of devices, or None if the adapter is not offered.
    """
    devices = None
    for adapter in ur.fetch("urAdapterGet") if backends(ur) else []:
        if identify(ur, adapter)[0] == backend:
            count = 0
            with raises("SUCCESS", "UNINITIALIZED", "ADAPTER_SPECIFIC", should=True):
                count = ur.urPlatformGet(adapter, pNumPlatforms=OUT)
            devices = count_devices(ur, adapter) if count else 0
    ur.release_all(lambda _error: None)
    ur.result("urLoaderTearDown")
    return devices


@checks("urPlatformGet", prose=RULE)
def test_adapter_with_no_device_should_count_its_platforms(fresh, target, native):
    hiding = native.hiding_devices(scratch_folder())

    devices = fresh(count_platforms, target.device.backend, environment=hiding).value

    if devices is None:
        skip("with no device, the loader does not offer the adapter")
    if devices:
        skip("the driver's devices cannot be hidden")
