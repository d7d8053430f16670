"""The stand-in's own rules for handles, lists and graphs, and where Intel's driver agrees."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from standins import capture
from standins.level_zero.build import build
from tests.level_zero_list_calls import MISUSES, OUT_OF_HOST_MEMORY
from tests.running import environment
from urcts.cache import cache_folder
from urcts.errors import UrctsError

pytestmark = pytest.mark.skipif(
    not Path("/usr/include/level_zero/ze_api.h").exists(), reason="needs the headers of libze-dev"
)

NOT_READY, UNJOINED_FORKS = 1, 0x78000029


@pytest.fixture(scope="module")
def stand_in():
    return build(cache_folder() / "stand-ins" / "level_zero")


def play(variables, *words):
    """The answer, and what was printed on stderr."""
    done = subprocess.run(
        [sys.executable, "-m", "tests.level_zero_list_calls", *words],
        env=environment(**variables),
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), done.stderr


@pytest.mark.parametrize("what", MISUSES)
def test_misuse_is_reported(stand_in, what):
    assert play(stand_in, "misuse", what)[1] == f"urcts-stand-in: misuse: {what}\n"


def test_a_call_that_the_hook_fails_does_nothing(stand_in):
    assert play(stand_in, "hooked") == ([["zeEventHostSignal"], OUT_OF_HOST_MEMORY, NOT_READY], "")


def test_a_counter_based_event_is_pending_once_a_list_has_recorded_it(stand_in):
    assert play(stand_in, "counted") == ([0, NOT_READY, 0], "")


def test_a_list_that_waits_for_a_captured_event_is_captured_too(stand_in):
    assert play(stand_in, "fork", "joined") == ([0, "--", "xx"], "")
    assert play(stand_in, "fork", "left open") == ([UNJOINED_FORKS, "--", "--"], "")


def test_intels_driver_gives_the_same_answers(stand_in, tmp_path):
    try:
        intel = capture.level_zero(tmp_path)
    except UrctsError as error:
        pytest.skip(str(error))

    assert play(stand_in, "shared_rules")[0] == play(intel, "shared_rules")[0]
