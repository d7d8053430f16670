"""Small builders of synthetic results and expectations. Any field can be given by keyword."""

from collections.abc import Sequence
from typing import Any

from urcts.results.expectations import Adapter, Deviation, Expectations
from urcts.results.model import FORMAT, Case, Device, Failure, Results, Runtime, Status

SYMPTOM = "urProgramLink returned UNKNOWN, expected PROGRAM_LINK_FAILURE"
CRASH = "SIGSEGV in urProgramLink"
RUNTIME_ID = "0123456789ab"


def case_id(name: str = "link", backend: str = "opencl") -> str:
    """`link` gives `...::test_link[opencl]`, and `link/big` gives `...::test_link[big-opencl]`."""
    test, *parameters = name.split("/")
    return f"conformance/program/test_link.py::test_{test}[{'-'.join([*parameters, backend])}]"


def runtime(release: str = "2026.2.1", **fields: Any) -> Runtime:
    defaults: dict[str, Any] = {
        "id": RUNTIME_ID,
        "api_version": "0.12",
        "loader": "libur_loader.so.0",
        "header": "ur_api.h",
    }
    return Runtime(release=release, **defaults | fields)


def device(slug: str = "opencl-cpu", adapter: str = "opencl", **fields: Any) -> Device:
    defaults: dict[str, Any] = {
        "backend": adapter.removesuffix("_v2"),
        "name": "Some CPU",
        "platform": "Some OpenCL",
        "driver": "1.0",
        "runtime": RUNTIME_ID,
    }
    return Device(slug=slug, adapter=adapter, **defaults | fields)


def case(
    name: str = "link",
    status: Status = "passed",
    *symptoms: str | Failure,
    on: Device | None = None,
    **fields: Any,
) -> Case:
    """A case on the device `on`. One that failed, crashed or timed out gets a fitting symptom."""
    on = on or device()
    usual = {"failed": [SYMPTOM], "crashed": [CRASH], "timed_out": ["timed out in urQueueFinish"]}
    failures = [
        symptom if isinstance(symptom, Failure) else Failure(symptom)
        for symptom in symptoms or usual.get(status, [])
    ]
    defaults: dict[str, Any] = {
        "id": case_id(name, on.backend),
        "backend": on.backend,
        "device": on.slug,
        "entry_points": ["urProgramLink"],
        "layers": [],
        "emulated": on.emulated,
        "message": failures[0].symptom if failures else "",
        "expected": status == "passed",
        "failures": failures,
    }
    return Case(status=status, **defaults | fields)


def results(*cases: Case, **fields: Any) -> Results:
    defaults: dict[str, Any] = {"devices": [device()], "runtimes": [runtime()]}
    return Results(format=FORMAT, cases=list(cases), **defaults | fields)


def deviation(id: str = "link-unknown", **fields: Any) -> Deviation:
    """An entry that accepts `case("link", "failed")`."""
    defaults: dict[str, Any] = {
        "adapters": ["opencl"],
        "kind": "adapter",
        "title": "A failed link returns UNKNOWN",
        "spec": "A failed link returns PROGRAM_LINK_FAILURE.",
        "reason": "The error is not translated.",
        "cases": [case_id()],
        "symptoms": [SYMPTOM],
    }
    return Deviation(id=id, **defaults | fields)


def expectations(*deviations: Deviation, requires: Sequence[str] = ()) -> Expectations:
    adapters = {name: Adapter(name, requires=list(requires)) for name in ["opencl", "cuda", "level_zero"]}
    return Expectations(adapters, list(deviations))
