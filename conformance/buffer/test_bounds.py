"""An appended fill that ends outside its buffer. conformance/arguments has the commands with a bounds tag."""

import pytest

from conformance.support.unclear import unchecked_argument
from fixtures import checks, raises, validation, variation

FILL = "urCommandBufferAppendMemBufferFillExp"
SIZE = 100


@checks(FILL, returns="INVALID_SIZE", says="offset + size")
@pytest.mark.parametrize("function", [FILL])
@validation
@unchecked_argument("* expected INVALID_SIZE*", cases="urCommandBufferAppend*")
def test_range_past_the_end_of_a_buffer(ur, memory, objects, function):
    """An append that is let through is never submitted."""
    buffer, commands = memory.buffer(SIZE), objects.command_buffer()
    for label, offset in {"by size": 0, "by offset": SIZE - 8}.items():
        with variation(label):
            ur.call(function, commands, buffer, b"fill", 4, offset, SIZE - offset)
            with raises("INVALID_SIZE"):
                ur.call(function, commands, buffer, b"fill", 4, offset, SIZE - offset + 4)
