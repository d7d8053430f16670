import re
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.made_up_results import RUNTIME_ID, runtime
from urcts import paths
from urcts.errors import UsageError
from urcts.results import expectations, patterns, toml_source

SAMPLE_FILE = Path(__file__).parent / "samples" / "format1" / "adapters.toml"
SAMPLE = SAMPLE_FILE.read_text("utf-8")


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "a.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return expectations.load(tmp_path / "a.toml")

    return load


def test_the_shipped_file_loads():
    assert expectations.load(paths.EXPECTATIONS).adapters["level_zero_v2"].version == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_files_as_windows_editors_save_them(load, encoding):
    saved = load(("\ufeff" + SAMPLE.replace("\n", "\r\n")).encode(encoding))
    assert saved.deviations == expectations.load(SAMPLE_FILE).deviations


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("format = 1", "fromat = 1", "did you mean 'format'"),
        ("format = 1", "format = 2", "newer than this urcts"),
        ("format = 1", "format = true", "must start with"),
        ("[adapters.opencl]", "[adapter.opencl]", "did you mean 'adapters'"),
        ("version = 2", "verison = 2", "did you mean 'version'"),
        ("version = 2", 'version = "2"', "version: Expected `int"),
        ('backend = "opencl"', 'backend = "OpenCL"', "lower case"),
        ("version = 2", 'requires = ["image_support"]', "neither a device query"),
        ("[adapters.opencl]", '[adapters."open cl"]', "only letters"),
        ("may_pass =", "maypass =", "did you mean 'may_pass'"),
        ('symptoms = "', 'symptom = "', "did you mean 'symptoms'"),
        ('kind = "loader"', 'kind = "laoder"', "did you mean 'loader'"),
        ('"timed_out"', '"timeout"', "did you mean 'timed_out'"),
        ('adapters = ["opencl"]', 'adapters = ["openlc"]', "did you mean 'opencl'"),
        ('adapters = ["opencl"]', 'adapters = ["*"]', "only the kinds"),
        ('layers = ["none"]', 'emulated = "any"', "says nothing of hardware"),
        ('emulated = "any"', 'emulated = "yes"', "true, false or"),
        ('id = "link-crash"', 'id = "link-unknown"', "used twice"),
        ('id = "link-crash"', 'id = "a b"', "only letters"),
        ('cases = "*::test_racing[*"', "cases = []", "must not be empty"),
        ('">=2025.2,', '"=>2025.2,', "nor a range"),
        ("https://example", "javascript://example", "http or https"),
        ('spec = "A failed link returns PROGRAM_LINK_FAILURE."', 'spec = ""', "needs a spec"),
        ("version = 2", "version =\xa02", r"version =\xa02"),
        ("untriaged = true", "untriaged = yes", "not valid TOML"),
        ('[[deviation]]\nid = "link-crash"', '[[deviations]]\nid = "link-crash"', "did you mean 'deviation'"),
        ('[[deviation]]\nid = "link-crash"', "[[deviation]]", "lacks the key 'id'"),
    ],
)
def test_a_mistake_gets_its_file_line_and_remedy(load, right, wrong, complaint):
    line = SAMPLE.count("\n", 0, SAMPLE.index(right)) + 1
    with pytest.raises(UsageError, match=rf"a\.toml:{line}: .*{re.escape(complaint)}"):
        load(SAMPLE.replace(right, wrong))


def test_strings_and_comments_do_not_shift_the_line(load):
    content = SAMPLE.replace("is not translated.", "\n[[deviation]]\nmaypass = 1 # '''")
    content = content.replace("bugs/1", "bugs#'''").replace("may_pass =", "maypass =")
    line = content.count("\n", 0, content.rindex("maypass")) + 1
    with pytest.raises(UsageError, match=f":{line}: "):
        load(content)


def test_an_adapter_needs_no_table(load):
    assert load(SAMPLE.replace('["opencl"]', '["native_cpu"]')).deviations[0].adapters == ["native_cpu"]


def test_unreadable_files(load, tmp_path):
    with pytest.raises(UsageError, match="limit of 4 MiB"):
        load(b"#" * (toml_source.SIZE_LIMIT + 1))
    with pytest.raises(UsageError, match=":2: neither UTF-8"):
        load(b"format = 1\n# caf\xe9\n")
    with pytest.raises(UsageError, match="not valid TOML"):
        load("a = " + "[" * 100_000)
    with pytest.raises(UsageError, match="cannot read"):
        expectations.load(tmp_path)


@settings(deadline=None, database=None, derandomize=True, max_examples=300)
@given(st.text("ab*[?", max_size=6), st.lists(st.text("ab*[?", max_size=6)))
def test_only_the_star_is_special(pattern, values):
    expression = ".*".join(map(re.escape, pattern.split("*")))
    wanted = sorted({value for value in values if re.fullmatch(expression, value)})
    assert sorted({value for value in values if patterns.matches(pattern, value)}) == wanted
    assert patterns.Index(values).matching(pattern) == wanted
    with mock.patch.object(patterns, "_FEW", 0):
        assert patterns.Index(values).matching(pattern) == wanted


@pytest.mark.parametrize(
    ("term", "inside", "outside"),
    [
        ("<2026.0", ["2025.3.3"], ["2026.0.0", ""]),
        (">=2025.2", ["2025.2.2", "2025.10.0", ""], ["2025.1.1"]),
        ("<=2025.2", ["2025.2.2"], ["2025.3.0"]),
        (">2025.2, <2026.1", ["2026.0.0"], ["2025.2.2", "2026.1.2", ""]),
        ("2026.*,!=2026.1.2", ["2026.0.0"], ["2026.1.2", "2025.0.5", ""]),
        (RUNTIME_ID, [""], []),
    ],
)
def test_releases(term, inside, outside):
    assert [each for each in inside + outside if patterns.matches_release(term, runtime(each))] == inside
