"""Made-up results for the benchmark and the tests, with one of each thing that a page must show."""

import random
from collections.abc import Iterator
from typing import Any

from tools.made_up_results import SYMPTOM, case, deviation, device, expectations, results, runtime
from urcts.results.model import Case, Device, Failure, Results, Statement

HOSTILE = '</script><img src=x onerror="window.injected=1">]]>&\'\x00\x1b[31m\u202e\uffff'
SHORT_BUFFER = "urDeviceGetInfo returned INVALID_VALUE, expected INVALID_SIZE"

WORKS = {"urProgramLink": ["SUCCESS"]}

CPU = device()
GPU = device("cuda-gpu", "cuda", name="Some GPU")
STAND_IN = device("level-zero-stand-in", "level_zero", emulated=True)

LINK_FAILS = Statement("urProgramLink/returns/1", "Returns PROGRAM_LINK_FAILURE: If linking fails.", "prose")
HEADER = [
    Statement("urProgramLink/brief", "Links programs.", "brief"),
    LINK_FAILS,
    Statement("urQueueFlush/brief", "Issues commands.", "brief"),
]
TRACE = [
    {
        "op": "call",
        "fn": "urProgramLink",
        "args": [
            ["hContext", "ur_context_handle_t", {"ref": "context1"}],
            ["pOptions", "const char *", None],
        ],
        "result": "UNKNOWN",
    },
    {"op": "failure", "index": 0},
]
KNOWN = expectations(
    deviation(
        "short-buffer", title="A short buffer gives the wrong code", cases=["*"], symptoms=[SHORT_BUFFER]
    )
)


def _queries(on: Device) -> Iterator[Case]:
    outcome: list[Any] = ["failed", SHORT_BUFFER] if on is CPU else ["passed"]
    for index in range(59):
        name = f"conformance/device/test_info.py::test_short_buffer[{on.backend}-QUERY{index}]"
        yield case("", *outcome, on=on, id=name, entry_points=["urDeviceGetInfo"])


def baseline() -> Results:
    cases = [case("link", on=GPU), case("log", "failed", on=CPU), case("link", on=CPU), *_queries(CPU)]
    return results(*cases, devices=[CPU, GPU])


def matrix() -> Results:
    """Against `baseline()`, `link` is new on the GPU and `log` is fixed on the CPU."""
    failure = Failure(SYMPTOM, "expected PROGRAM_LINK_FAILURE\nobserved UNKNOWN", where="test_link.py:12")
    evidence: dict[str, Any] = {"statements": [LINK_FAILS], "trace": TRACE, "output": "undefined symbol: f"}
    cases = [
        case("link", "failed", failure, on=GPU, called={"urProgramLink": ["UNKNOWN"]}, **evidence),
        case("link", on=CPU, duration=2.5),
        case("link", on=STAND_IN),
        case("log", on=CPU),
        case("log", "unsupported", on=GPU),
        case("log", "skipped", on=STAND_IN),
        case("graph", on=CPU, experimental=True),
        *_queries(CPU),
        *_queries(GPU),
    ]
    header = runtime(statements=HEADER, codes={"urProgramLink": ["SUCCESS"]})
    return results(*cases, devices=[CPU, GPU, STAND_IN], runtimes=[header])


def failed_gate() -> dict[str, Results]:
    """Two jobs' results, with a cause of each severity. The mildest is the commonest, and both have it."""
    wrong_codes = [case(f"code/{n}", "failed", on=on) for on in (CPU, GPU) for n in range(20)]
    unclear = Failure("the log is empty", unclear="Nothing is said of the log.")
    on_gpu = [
        case("answer", "failed", unclear, on=GPU),
        case("leak", "failed", Failure("allocated host memory grows steadily", size={"bytes": 64}), on=GPU),
        case("data", "failed", "urEnqueueUSMFill left the wrong bytes", on=GPU),
        case("crash", "crashed", on=GPU),
    ]
    return {
        "jobs/opencl": results(*wrong_codes[:20]),
        "jobs/cuda": results(*wrong_codes[20:], *on_gpu, devices=[GPU]),
    }


def nights() -> dict[str, Results]:
    """Three runs of four cases, of which one more fails each night."""
    made = {}
    for night in (1, 2, 3):
        failing = [case(f"f/{n}", "failed", f"urF returned CODE_{n}") for n in range(night)]
        passing = [case(f"f/{n}", called=WORKS) for n in range(night, 4)]
        made[f"night{night}"] = results(*failing, *passing, started=f"2026-03-0{night}T02:17:00+00:00")
    return made


def hostile() -> Results:
    """Markup and control characters in every text that a device, a log or a user can choose."""
    on = device(HOSTILE, name=HOSTILE, platform=HOSTILE, driver=HOSTILE, emulated=True)
    crashed = case(
        HOSTILE,
        "crashed",
        Failure(HOSTILE, HOSTILE, where=HOSTILE),
        on=on,
        output=HOSTILE,
        entry_points=[HOSTILE],
        statements=[Statement("urProgramLink/brief", HOSTILE)],
        trace=[{"op": "call", "fn": "urX", "args": [["p", "char *", {"str": HOSTILE}]], "result": None}],
    )
    header = runtime(HOSTILE, loader=HOSTILE, statements=[Statement(f"{HOSTILE}/brief", HOSTILE, "brief")])
    return results(crashed, case(on=on), devices=[on], runtimes=[header], started=HOSTILE)


def large(rows: int, columns: int, failing_share: float) -> Results:
    """Each failure has a log of its own that hardly compresses."""
    chance = random.Random(0)
    devices = [device(f"opencl-{index}") for index in range(columns)]
    cases = []
    for on in devices:
        for row in range(rows):
            name = f"conformance/area{row % 16}/test_f{row % 250}.py::test_f[opencl-{row}]"
            fields: dict[str, Any] = {
                "id": name,
                "entry_points": [f"urF{row % 250}"],
                "duration": chance.random(),
            }
            if chance.random() < failing_share:
                log = chance.randbytes(500).hex()
                cases.append(
                    case("", "failed", f"urF{row % 200} failed", on=on, output=log, trace=TRACE, **fields)
                )
            else:
                cases.append(case(on=on, **fields))
    return results(*cases, devices=devices)
