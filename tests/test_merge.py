import pytest

from tools.made_up_results import CRASH, case, deviation, device, expectations, results, runtime
from urcts.errors import UsageError
from urcts.results.gate import judge
from urcts.results.merge import merge
from urcts.results.model import Absence

CUDA = device("cuda-gpu", "cuda")


def shard(name, *cases, on=None, **fields):
    on = on or device()
    return results(case(f"a/{name[0]}", on=on), *cases, devices=[on], shards=[name], **fields)


def test_shards_make_a_whole_in_any_order():
    parts = [shard("1/2", case(), blobs={"a": "1"}, duration=1), shard("2/2", blobs={"b": "2"}, duration=2)]
    whole = merge(parts)
    assert whole == merge(parts[::-1])
    assert (len(whole.cases), len(whole.devices), len(whole.runtimes), len(whole.blobs)) == (3, 1, 1, 2)
    assert (whole.shards, whole.complete, whole.duration) == (["1/2", "2/2"], True, 3)
    known = expectations(deviation(cases=["*::test_link[*"]))
    assert [judge(each, known).passed for each in [*parts, whole]] == [True, True, False]


@pytest.mark.parametrize(
    "parts",
    [
        [shard("1/2")],
        [shard("1/2"), shard("2/2", on=CUDA)],
        [shard("1/2"), shard("2/2"), shard("1/2", on=CUDA)],
        [shard("1/2"), results(case(on=CUDA), devices=[CUDA])],
    ],
)
def test_a_shard_that_one_device_lacks_fails_the_gate(parts):
    whole = merge(parts)
    assert not whole.complete
    assert "shards are missing: 2/2" in [problem.text for problem in judge(whole, expectations()).problems]


@pytest.mark.parametrize("bad", [results(case(), complete=False), results(devices=[])])
def test_a_bad_part_is_not_hidden_by_a_good_one(bad):
    assert not merge([bad, results(case(on=CUDA), devices=[CUDA])]).complete


def test_an_adapter_that_another_machine_has_is_not_absent():
    absent = [Absence("cuda", "", ""), Absence("hip", "", "")]
    whole = merge([results(case(), absent=absent), results(case(on=CUDA), devices=[CUDA])])
    assert [absence.adapter for absence in whole.absent] == ["hip"]
    assert judge(whole, expectations()).passed


def test_every_shard_may_crash_at_exit():
    first, second = (
        case("", "crashed", symptom, id="exit[opencl]") for symptom in [CRASH, "SIGABRT at exit"]
    )
    whole = merge([shard("1/2", first), shard("2/2", second)])
    assert [failure.symptom for failure in whole.cases[-1].failures] == [CRASH, "SIGABRT at exit"]


def test_a_hang_and_a_crash_at_exit_keep_their_entries_and_the_trace_its_failure():
    hang = case("", "timed_out", "timed out at exit", id="exit[opencl]")
    crash = case("", "crashed", id="exit[opencl]", trace=[{"op": "failure", "index": 0}])
    known = expectations(
        deviation("hang", cases=[hang.id], symptoms=[hang.message], status=["timed_out"]),
        deviation("crash", cases=[crash.id], symptoms=[CRASH], status=["crashed"]),
    )

    whole = merge([shard("1/2", hang), shard("2/2", crash)])

    assert judge(whole, known).passed
    joined = whole.cases[-1]
    assert joined.failures[joined.trace[0]["index"]].symptom == CRASH


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ([results(case("link", "failed")), results(case())], "two results"),
        ([shard("1/2", case()), shard("2/2", case())], "two results"),
        ([shard("1/2"), shard("1/2")], "given twice"),
        ([shard("1/2"), shard("2/3")], "different splits"),
        ([shard("1/2"), results(case())], "different splits"),
        ([shard("1/2"), shard("2/2", on=device(driver="2.0"))], "driver '1.0' and '2.0'"),
        ([shard("1/2"), shard("2/2", on=device(runtime="other"))], "runtime"),
        ([shard("1/2"), shard("2/2", urcts_version="9")], "different versions"),
        (
            [shard("1/2", runtimes=[runtime(wrapper="valgrind")]), shard("2/2")],
            "valgrind and under no wrapper",
        ),
    ],
)
def test_conflicts_are_refused(parts, complaint):
    with pytest.raises(UsageError, match=complaint):
        merge(parts)
