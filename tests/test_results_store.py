import gzip
import json
from pathlib import Path

import pytest

from tools.made_up_results import case, device, results
from urcts.errors import UsageError
from urcts.results import expectations, store
from urcts.results.gate import judge
from urcts.results.verdict import Counts

FROZEN = Path(__file__).parent / "samples" / "format1"


@pytest.mark.parametrize("name", store.NAMES)
def test_round_trip_by_file_and_by_folder(tmp_path, name):
    run = results(case(), case("other", "crashed"))
    store.save(run, tmp_path / name)
    assert store.load(tmp_path / name) == store.load(tmp_path) == run
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes().startswith(b"{") == (name == "results.json")


def test_the_contracts_fields_are_written_even_when_empty(tmp_path):
    store.save(results(case(entry_points=[], expected=False)), tmp_path / "r.json")
    (written,) = json.loads((tmp_path / "r.json").read_text())["cases"]
    contract = [
        "id",
        "backend",
        "device",
        "entry_points",
        "layers",
        "emulated",
        "message",
        "status",
        "expected",
    ]
    assert set(contract) <= set(written)


def test_undecodable_output_does_not_lose_the_run(tmp_path):
    store.save(results(case(output="a\udcffb")), tmp_path / "r.json")
    assert store.load(tmp_path / "r.json").cases[0].output == "a?b"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_again(tmp_path, encoding):
    (tmp_path / "r.json").write_text((FROZEN / "results.json").read_text("utf-8"), encoding)
    assert store.load(tmp_path / "r.json") == store.load(FROZEN)


@pytest.mark.parametrize("name", store.NAMES)
def test_a_truncated_file_is_refused(tmp_path, name):
    store.save(results(case()), tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-20])
    with pytest.raises(UsageError, match="truncated"):
        store.load(tmp_path)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "not JSON"),
        (b"<html>", "not JSON"),
        (b"\xff\xfe\x00", "not JSON"),
        (b"[]", "not a results file"),
        (b'{"tests": []}', "not a results file"),
        (b'{"format": 1, "cases": [{"id": "a"}]}', r"missing required field.*cases\[0\]"),
        (b'{"format": 2, "cases": "anything"}', "format 2 is newer"),
        (b'{"format": 0, "cases": []}', "no format 0"),
        pytest.param(b'{"a":' + b"[" * 100_000, "not JSON", id="deep"),
    ],
)
def test_a_foreign_file_is_refused(tmp_path, content, complaint):
    (tmp_path / "r.json").write_bytes(content)
    with pytest.raises(UsageError, match=f"r.json: .*{complaint}"):
        store.load(tmp_path / "r.json")


@pytest.mark.parametrize(
    ("run", "complaint"),
    [
        (results(case("link", "failed"), case("link")), "test_link.*appears 2 times"),
        (results(devices=[device(), device()]), "opencl-cpu.*appears 2 times"),
        (results(shards=["3/2"]), "not of the form I/N"),
        (results(shards=["1/2", "2/3"]), "different splits"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(tmp_path, run, complaint):
    store.save(run, tmp_path / "r.json")
    with pytest.raises(UsageError, match=complaint):
        store.load(tmp_path / "r.json")


def test_nothing_to_read(tmp_path):
    with pytest.raises(UsageError, match="holds no results"):
        store.load(tmp_path)
    with pytest.raises(UsageError, match="No such file"):
        store.load(tmp_path / "absent.json")


@pytest.mark.parametrize(("name", "pack"), [("r.json", bytes), ("r.json.gz", gzip.compress)])
def test_the_size_limit_holds_after_decompression(tmp_path, monkeypatch, name, pack):
    monkeypatch.setattr(store, "SIZE_LIMIT", 2**20)
    (tmp_path / name).write_bytes(pack(b" " * (2**20 + 1)))
    with pytest.raises(UsageError, match="limit of 1 MiB"):
        store.load(tmp_path / name)


def test_an_older_format_is_migrated(tmp_path, monkeypatch):
    monkeypatch.setitem(store.MIGRATIONS, 0, lambda old: {"cases": old["tests"], "partial": True})
    (tmp_path / "r.json").write_text('{"format": 0, "tests": []}')
    run = store.load(tmp_path / "r.json")
    assert (run.format, run.partial) == (store.FORMAT, True)


def test_the_frozen_files_of_format_1_keep_their_meaning():
    run = store.load(FROZEN)
    verdict = judge(run, expectations.load(FROZEN / "adapters.toml"))
    assert verdict.passed
    assert verdict.adapters["opencl"].core == Counts(
        layer_answers=1, known_deviations=2, failed_shoulds=1, skipped=1
    )
    assert verdict.adapters["opencl"].experimental == Counts(unsupported=1)
    assert verdict.untriaged == ["link-crash"]
