"""Under UR's leak-checking layer, teardown is seen to release all that the cases made."""

import re

import pytest

from tests.running import run_with_fault

FILES = [
    f"conformance/{name}.py"
    for name in ("buffer/test_partition", "image/test_sampler", "order/test_barriers", "program/test_link")
]


def leaked_from(log):
    """The calls that made the handles that were still held at exit. A root device is never released."""
    reports = re.findall(r"Retained [1-9]\d* reference.*?(ur[A-Z]\w+)\+", log, re.S)
    return {function for function in reports if not function.startswith("urDevice")}


@pytest.mark.parametrize(
    ("fault", "leaked"), [("", set()), ("release_lost:urSamplerRelease", {"urSamplerCreate"})]
)
def test_the_layer_finds_only_a_planted_leak(tmp_path, fault, leaked):
    log = tmp_path / "layer.log"  # the one executor is the last process to open it

    run = run_with_fault(
        tmp_path, fault, [], "--layers", "LEAK_CHECKING", *FILES,
        UR_LOG_VALIDATION=f"level:error;flush:error;output:file,{log}",
    )  # fmt: skip

    assert "passed" in run.statuses()
    assert leaked_from(log.read_text()) == leaked
