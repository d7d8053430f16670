"""The memory of the Level Zero stand-in: what it answers, what it reports, and that Intel's driver agrees."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from standins import capture
from standins.level_zero.build import build
from urcts.cache import cache_folder
from urcts.errors import UrctsError

pytestmark = pytest.mark.skipif(
    not Path("/usr/include/level_zero/ze_api.h").exists(), reason="needs the headers of libze-dev"
)

SUCCESS, INVALID_ARGUMENT, UNSUPPORTED_SIZE, UNSUPPORTED_ALIGNMENT = 0, 0x78000004, 0x78000009, 0x7800000A
MISUSE = "urcts-stand-in: misuse: "


@pytest.fixture(scope="module")
def stand_in():
    return build(cache_folder() / "stand-ins" / "level_zero")


@pytest.fixture(scope="module")
def intel(tmp_path_factory):
    try:
        return capture.level_zero(tmp_path_factory.mktemp("capture"))
    except UrctsError as error:
        pytest.skip(str(error))


def play(scenario, variables):
    command = [sys.executable, "-m", "tests.level_zero_memory_calls", scenario]
    return subprocess.run(
        command,
        env=os.environ | variables,
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def answers(scenario, variables):
    done = play(scenario, variables)
    assert done.returncode == 0 and MISUSE not in done.stderr, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("scenario", ["allocations", "imported_pointers"])
def test_intels_driver_gives_the_same_answers(stand_in, intel, scenario):
    assert answers(scenario, stand_in) == answers(scenario, intel)


def test_virtual_ranges_are_answered_as_in_the_source_of_intels_driver(stand_in):
    """Debian 12's build of it has no virtual memory to ask."""
    assert answers("virtual_ranges", stand_in) == {
        "reserve a part of a page": UNSUPPORTED_SIZE,
        "create a part of a page": UNSUPPORTED_SIZE,
        "create a part of a large page": UNSUPPORTED_SIZE,
        "map a part of a page": UNSUPPORTED_ALIGNMENT,
        "map past the reservation": INVALID_ARGUMENT,
        "map": SUCCESS,
        "map again": INVALID_ARGUMENT,
        "access": [1, 1],
        "type": 2,
        "unmap": SUCCESS,
        "access after the unmap": [0, 2],
        "free a part": INVALID_ARGUMENT,
        "free": SUCCESS,
        "second free": INVALID_ARGUMENT,
        "map after the free": INVALID_ARGUMENT,
    }


def test_shared_memory_outlives_its_exporter_and_leaves_no_descriptor(stand_in):
    assert answers("descriptors", stand_in) == {"texts": ["shared"] * 3, "left open": 0}


@pytest.mark.parametrize(
    ("scenario", "report"),
    [
        ("host_reads_an_allocation", f"{MISUSE}a host access to device memory\n"),
        ("host_writes_a_mapping", f"{MISUSE}a host access to device memory\n"),
        ("command_writes_a_read_only_mapping", f"{MISUSE}a command exceeds the access of a virtual range\n"),
        ("host_reads_null", ""),
    ],
)
def test_a_fault_ends_the_process_and_is_explained_if_it_is_in_device_memory(stand_in, scenario, report):
    done = play(scenario, stand_in)
    assert (done.returncode, done.stderr) == (-signal.SIGSEGV, report)


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("mapped_memory_is_destroyed", "destroyed while it is mapped"),
        ("mapping_is_freed_as_an_allocation", "zeMemFree of a virtual range"),
        ("mapping_exceeds_its_memory", "beyond the end of its physical memory"),
        ("ordinary_memory_is_exported", "not allocated for it"),
        ("allocation_is_closed", "was not opened"),
        ("allocation_is_registered", "the driver already has"),
        ("part_of_a_page_is_registered", "not whole pages"),
    ],
)
def test_misuse_is_reported(stand_in, scenario, words):
    done = play(scenario, stand_in)
    assert done.returncode == 0 and done.stderr.startswith(MISUSE) and words in done.stderr, done.stderr
