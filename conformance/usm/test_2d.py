"""Copies and fills of rows. A context that does not claim one may still do it, and then must do it right."""

import itertools

import pytest

from conformance.buffer.commands import USM_COPY_2D, USM_FILL_2D
from conformance.buffer.operands import POINTER_KINDS
from conformance.buffer.shapes import LARGE, Place, Shape
from conformance.buffer.transfers import first, sweep
from fixtures import UrError, check, checks, pattern, slow
from fixtures.memory import USM_KINDS

CLAIMS = {USM_COPY_2D.function: "USM_MEMCPY2D_SUPPORT", USM_FILL_2D.function: "USM_FILL2D_SUPPORT"}


def rows(offset, pitch, **room):
    """The header wants `pitch * height` bytes behind the pointer, so the last row has its padding too."""
    return Place((offset, 0, 0), pitch, slack=pitch, **room)


COPIES = {
    "wider source": Shape((13, 5, 1), rows(3, 29), rows(6, 17)),
    "wider target": Shape((13, 5, 1), rows(0, 13), rows(1, 64)),
    "equal pitches with padding": Shape((5, 7, 1), rows(0, 8), rows(0, 8)),
    "packed": Shape((16, 4, 1), rows(0, 16), rows(0, 16)),
    "packed target": Shape((9, 3, 1), rows(2, 11), rows(0, 9)),
    "one row": Shape((1001, 1, 1), rows(1, 1024), rows(2, 1001)),
    "one column": Shape((1, 9, 1), rows(0, 3), rows(1, 2)),
    "over 256 rows": Shape((3, 259, 1), rows(0, 4), rows(0, 5)),
    "pitches past 16 bits": Shape((301, 2, 1), rows(0, 65543), rows(5, 65601)),
}
FILLS = {
    f"{count} patterns of {size} bytes in {height} rows": Shape(
        (count * size, height, 1), Place(), rows(size, (count + padding) * size), pattern(size, 3).tobytes()
    )
    for size in (1, 2, 4, 8, 16, 128, 256)
    for count, height, padding in [(5, 3, 2), (1, 259, 1), (7, 1, 0), (4, 4, 0)]
}


def sweep_2d(memory, queue, command, table, **operands):
    try:
        sweep(memory, queue, command, False, table, **operands)
    except UrError as error:
        claim = CLAIMS[command.function]
        if error.code != "UNSUPPORTED_FEATURE" or not memory.ur.info(memory.context, claim):
            raise
        check.fail(f"{command.function} is refused by a context that claims {claim}")


@checks("urEnqueueUSMMemcpy2D")
@pytest.mark.parametrize(("source", "into"), list(itertools.product(POINTER_KINDS, repeat=2)))
def test_rows_move_and_padding_stays(queue, memory, source, into):
    table = COPIES if source == into else first(COPIES, 3)
    sweep_2d(memory, queue, USM_COPY_2D, table, source=source, target=into)


@slow
@checks("urEnqueueUSMMemcpy2D")
def test_copy_of_many_megabytes(queue, memory):
    shape = Shape((65539, 256, 1), rows(3, 65551, total=LARGE), rows(1, 65541, total=LARGE))
    sweep_2d(memory, queue, USM_COPY_2D, {"large": shape})


@checks("urEnqueueUSMFill2D")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_rows_are_filled_and_padding_stays(queue, memory, kind):
    sweep_2d(memory, queue, USM_FILL_2D, FILLS, target=kind)
