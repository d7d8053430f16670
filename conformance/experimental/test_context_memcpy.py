"""urUSMContextMemcpyExp copies with no queue, and has finished when it returns."""

import itertools

import pytest

from fixtures import checks, needs, pattern, variation
from fixtures.memory import USM_KINDS, poison

COPY = "urUSMContextMemcpyExp"


@checks(COPY, says=["synchronous, blocking memcpy", "pDst: [in]", "pSrc: [in]", "size: [in]"])
@pytest.mark.parametrize(("source_kind", "target_kind"), list(itertools.product(USM_KINDS, repeat=2)))
def test_bytes_are_there_on_return(ur, context, memory, source_kind, target_kind):
    needs("USM_CONTEXT_MEMCPY_SUPPORT_EXP")
    for size, start, to in [(1, 0, 0), (1001, 3, 10), ((2 << 20) + 1, 64, 1)]:
        with variation(f"{size} bytes"):
            data, expected = pattern(size + 64), poison(size + 64)
            source, target = memory.usm(source_kind, data), memory.usm(target_kind, data.size)
            expected[to : to + size] = data[start : start + size]

            ur.call(COPY, context, target + to, source + start, size)

            if target_kind == "host":
                memory.view(target, target.size).expect(expected, "the call returned before the copy ended")
            target.expect(expected)
            source.expect(data, "the source changed")
