"""A pattern of wrong bytes is named for what it means, and noise is not named at all."""

import numpy as np
import pytest

from fixtures.differences import Target, describe_difference
from urcts.results.model import Failure

BEFORE, DATA, NOISE = np.random.default_rng(1).integers(1, 256, (3, 256), np.uint8)


def written(*pieces):
    """Memory after copies from `DATA`, each given as its destination, source and size."""
    memory = BEFORE.copy()
    for start, source, size in pieces:
        memory[start : start + size] = DATA[source : source + size]
    return memory


def meaning(observed, expected, *geometry):
    return Failure("", describe_difference(observed, expected, target=Target(BEFORE, *geometry))).meaning


@pytest.mark.parametrize(
    ("observed", "words"),
    [
        (written((32, 16, 65)), "1 byte written past the end"),
        (written((29, 13, 67)), "3 bytes written before the start"),
        (written(), "nothing was written"),
        (written((32, 16, 60)), "only the first 60 of 64 bytes written"),
        (written((36, 16, 64)), "the data is shifted by 4 bytes towards the end"),
        (written((160, 16, 64)), "the data is in the wrong place"),
        (np.concatenate([BEFORE[:32], np.zeros(64, np.uint8), BEFORE[96:]]), "zeros in place of the data"),
        (np.concatenate([BEFORE[:32], NOISE[:64], BEFORE[96:]]), ""),
    ],
)
def test_pattern_of_a_range(observed, words):
    assert meaning(observed, written((32, 16, 64))) == words


def test_rows_at_the_wrong_pitch():
    right, wrong = (written(*((8 + row * pitch, row * 16, 16) for row in range(4))) for pitch in (40, 16))

    assert meaning(wrong, right, 8, (16, 4, 1), (40, 160)) == "rows shifted by the pitch"


def test_rows_from_the_wrong_pitch_of_which_even_the_first_is_off():
    right, wrong = (
        written(*((8 + row * 40, (row + 1) * pitch, 32) for row in range(3))) for pitch in (34, 32)
    )

    assert meaning(wrong, right, 8, (32, 3, 1), (40, 160)) == "rows shifted by the pitch"


def test_bytes_that_have_become_right_are_no_error_of_the_test():
    assert "right a moment later" in describe_difference(DATA, DATA)
