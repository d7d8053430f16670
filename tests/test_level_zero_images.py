"""The stand-in's images answer as Intel's driver does in capture mode, hold pixels, and report misuse."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from standins import capture
from standins.level_zero.build import build
from urcts.cache import cache_folder
from urcts.errors import UrctsError
from urcts.paths import SUITE

pytestmark = pytest.mark.skipif(
    not Path("/usr/include/level_zero/ze_api.h").exists(), reason="needs the headers of libze-dev"
)


def ask(question, environment=None):
    """The answers, and what was printed on stderr. By default the stand-in is asked."""
    environment = environment or build(cache_folder() / "stand-ins" / "level_zero")
    command = [sys.executable, "-m", "tests.level_zero_images", question]
    done = subprocess.run(command, cwd=SUITE, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def test_stand_in_agrees_with_intels_driver(tmp_path):
    try:
        intel = capture.level_zero(tmp_path)
    except UrctsError as error:
        pytest.skip(str(error))

    (ours, reported), (theirs, _) = ask("answers"), ask("answers", intel)

    assert ours == theirs
    assert not reported


def test_pixels_follow_pitches_views_and_swizzles():
    assert ask("pixels")[0] == {
        "three channels": [0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13],
        "their view": [0, 1, 2, 0, 3, 4, 5, 0, 8, 9, 10, 0, 11, 12, 13, 0],
        "swizzled layers": [41, 11, 1, 2, 81, 51, 1, 2],
    }


def test_misuse_is_refused_and_reported():
    results, reported = ask("misuses")

    assert all(results)
    assert [line.removeprefix("urcts-stand-in: misuse: ") for line in reported.splitlines()] == [
        "an image beyond the device's limits",
        "a region that leaves its image",
        "an empty region of an image",
        "a pitch that is less than its region",
        "a copy between images whose pixels differ in size",
        "a view that is larger than its image",
        "a view of a destroyed image",
        "a null or destroyed image as an argument",
        "a null or destroyed sampler as an argument",
    ]
