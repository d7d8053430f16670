"""Copies and fills of rows. A context that does not claim one may still do it, and then must do it right."""

import itertools

import pytest

from conformance.support.commands import COMMANDS
from conformance.support.geometry import Shape
from conformance.support.operands import POINTER_KINDS
from conformance.support.shapes import HUGE, ROW_COPIES, ROW_FILLS, first, rows
from conformance.support.transfers import sweep
from fixtures import UrError, check, checks, slow
from fixtures.memory import USM_KINDS

CLAIMS = {"usm_copy_2d": "USM_MEMCPY2D_SUPPORT", "usm_fill_2d": "USM_FILL2D_SUPPORT"}


def sweep_2d(objects, name, table, **operands):
    try:
        sweep(objects, name, False, table, **operands)
    except UrError as error:
        claim = CLAIMS[name]
        if error.code != "UNSUPPORTED_FEATURE" or not objects.ur.info(objects.context, claim):
            raise
        check.fail(f"{COMMANDS[name].function} is refused by a context that claims {claim}")


@checks("urEnqueueUSMMemcpy2D")
@pytest.mark.parametrize(("source", "into"), list(itertools.product(POINTER_KINDS, repeat=2)))
def test_rows_move_and_padding_stays(objects, source, into):
    table = ROW_COPIES if source == into else first(ROW_COPIES, 3)
    sweep_2d(objects, "usm_copy_2d", table, source=source, target=into)


@slow
@checks("urEnqueueUSMMemcpy2D")
def test_copy_of_many_megabytes(objects):
    shape = Shape((65539, 256, 1), rows(3, 65551, total=HUGE), rows(1, 65541, total=HUGE))
    sweep_2d(objects, "usm_copy_2d", {"large": shape})


@checks("urEnqueueUSMFill2D")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_rows_are_filled_and_padding_stays(objects, kind):
    sweep_2d(objects, "usm_fill_2d", ROW_FILLS, target=kind)
