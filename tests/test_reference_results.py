"""Stored results keep their meaning: they open, they pass the gate, and today's suite has their cases."""

import lzma
import re
from pathlib import Path

import pytest

from tests.running import urcts
from urcts.paths import EXPECTATIONS, SUITE
from urcts.results import store

RELEASED = Path(__file__).parent / "samples" / "released"
FILES = [*sorted((SUITE / "reports" / "reference").rglob("*.json.xz")), *sorted(RELEASED.glob("*.json.xz"))]


def each_of(files):
    return pytest.mark.parametrize("file", files, ids=lambda file: f"{file.parent.name}/{file.name}")


@pytest.fixture(scope="module")
def todays_ids():
    listed = urcts("run", "--backend", "opencl", "--collect-only", "-n", "1")
    return {f"{name}]" for name in re.findall(r"^(conformance/.*)@[^@]*\]$", listed.output, re.MULTILINE)}


@each_of(FILES)
def test_it_passes_the_gate(tmp_path, file):
    expectations = EXPECTATIONS
    if file.parent == RELEASED:
        expectations = tmp_path / "adapters.toml"
        expectations.write_bytes(lzma.decompress((RELEASED / "adapters.toml.xz").read_bytes()))

    gated = urcts("gate", file, "--expectations", expectations)

    assert gated.exit_code == 0, gated.output


@each_of([file for file in FILES if file.parent.name in ("reference", "released")])
def test_todays_suite_has_its_cases(todays_ids, file):
    results = store.load(file)
    cases = [case for case in results.cases if case.area != "process"]
    ids = {case.id.removesuffix(f"{case.backend}]") + "opencl]" for case in cases}

    assert len(ids) > (100 if results.partial else 4000)
    assert sorted(ids - todays_ids) == []
