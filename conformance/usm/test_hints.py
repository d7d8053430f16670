"""urEnqueueUSMPrefetch and urEnqueueUSMAdvise change no data, whatever else they do."""

import numpy as np
import pytest

from conformance.support.transfers import styles
from fixtures import UrError, checks, current_spec, goes_without, pattern, raises, variation
from fixtures.memory import USM_KINDS

PREFETCH, ADVISE = "urEnqueueUSMPrefetch", "urEnqueueUSMAdvise"
FLAGS = {PREFETCH: "ur_usm_migration_flag_t", ADVISE: "ur_usm_advice_flag_t"}
SIZE = 3 * 4096
RANGES = [(0, SIZE), (4001, 97)]


@pytest.mark.parametrize(
    "hint", [pytest.param(hint, marks=checks(hint, says="will be ignored")) for hint in FLAGS]
)
@pytest.mark.parametrize("kind", USM_KINDS)
def test_hint_keeps_the_data_and_leaves_the_memory_usable(ur, queue, memory, kernels, hint, kind):
    kernel = kernels("basic.scale_add")
    model = pattern(SIZE).view(np.uint32)
    data = memory.usm(kind, model)

    for flag in current_spec().enums[FLAGS[hint]].members.values():
        with variation(flag.short):
            for (offset, size), style in zip(RANGES, styles(can_block=False), strict=True):
                try:
                    event = ur.call(hint, queue, data + offset, size, flag.name, **style.arguments())
                except UrError as error:
                    if (hint, error.code) != (ADVISE, "ADAPTER_SPECIFIC"):  # which the details permit
                        raise
                    goes_without(f"the advice {flag.short} is refused")
                else:
                    style.wait(ur, queue, event)
            data.expect(model, "a hint changed the data")
            data.write(model := ~model)
            data.expect(model, "a copy is lost after a hint")

            ur.launch(queue, kernel, SIZE // 4, [data, np.uint32(3), np.uint32(7)])
            ur.urQueueFinish(queue)
            model = model * np.uint32(3) + np.uint32(7)
            data.expect(model, "a kernel's result is wrong after a hint")


@checks(ADVISE, says=["USM memory advice", "will be ignored"])
def test_several_pieces_of_advice_at_once(ur, queue, memory, kernels):
    model, kernel = pattern(SIZE).view(np.uint32), kernels("basic.scale_add")
    data = memory.usm("shared", model)

    for verb in ("SET", "CLEAR"):
        with variation(verb):
            advice = {f"{verb}_READ_MOSTLY", f"{verb}_PREFERRED_LOCATION", "BIAS_CACHED"}
            with raises("SUCCESS", "ADAPTER_SPECIFIC"):
                ur.call(ADVISE, queue, data, SIZE, advice)
            ur.launch(queue, kernel, SIZE // 4, [data, np.uint32(3), np.uint32(7)])
            ur.urQueueFinish(queue)
            model = model * np.uint32(3) + np.uint32(7)
            data.expect(model, "a kernel's result is wrong after a hint")
