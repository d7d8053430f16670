"""Stored results keep their meaning: they open, they pass the gate, and today's suite has their cases."""

import lzma
import re
from pathlib import Path

import pytest

from tests.running import urcts
from urcts.paths import EXPECTATIONS, SUITE
from urcts.results import store

RELEASED = Path(__file__).parent / "samples" / "released"
FILES = [*sorted((SUITE / "reports" / "reference").glob("*.json.xz")), *sorted(RELEASED.glob("*.json.xz"))]
each_file = pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.name}")


@pytest.fixture(scope="module")
def todays_ids():
    listed = urcts("run", "--backend", "opencl", "--collect-only", "-n", "1")
    return {f"{name}]" for name in re.findall(r"^(conformance/.*)@[^@]*\]$", listed.output, re.MULTILINE)}


@each_file
def test_it_passes_the_gate(tmp_path, file):
    expectations = EXPECTATIONS
    if file.parent == RELEASED:
        expectations = tmp_path / "adapters.toml"
        expectations.write_bytes(lzma.decompress((RELEASED / "adapters.toml.xz").read_bytes()))

    gated = urcts("gate", file, "--expectations", expectations)

    assert gated.exit_code == 0, gated.output


@each_file
def test_todays_suite_has_its_cases(todays_ids, file):
    cases = [case for case in store.load(file).cases if case.area != "process"]
    ids = {case.id.removesuffix(f"{case.backend}]") + "opencl]" for case in cases}

    assert len(ids) > 4000
    assert sorted(ids - todays_ids) == []
