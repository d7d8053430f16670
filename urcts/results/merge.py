"""Joins the shards of one run, or runs on different devices, into one set of results."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from urcts.errors import UsageError
from urcts.results import variables
from urcts.results.acceptance import FATAL, status_of
from urcts.results.columns import missing_shards
from urcts.results.model import FORMAT, Absence, Case, Device, Results, Runtime
from urcts.results.text import line

#: Variables that change what an adapter or its driver does. The others may differ from machine to machine.
_MODE = re.compile("SYCL_|UR_(?!ADAPTERS_|LOG_)|CL_CONFIG_|ZEX_|ZE_(FLAT|SERIALIZE)|HSA_|.*LAUNCH_BLOCKING")
_SEVERITY = {"failed": 1, "timed_out": 2, "crashed": 3}


def merge(parts: Sequence[Results]) -> Results:
    """Refuses parts that contradict or repeat each other. A missing shard makes the whole incomplete."""
    if not parts:
        raise UsageError("there are no results to merge")
    versions = sorted({part.urcts_version for part in parts if part.shards})
    if len(versions) > 1:
        raise _conflict(f"the shards were cut by different versions of urcts: {', '.join(versions)}")
    _refuse_other_builds(parts)
    runtimes = _runtimes(parts)
    devices = _devices(parts, runtimes)
    shards = _shards(parts)
    merged = Results(
        format=FORMAT,
        cases=_cases(parts),
        devices=devices,
        runtimes=list(runtimes.values()),
        absent=_absences(parts, devices),
        partial=any(part.partial for part in parts),
        shards=shards,
        started=min((part.started for part in parts if part.started), default=""),
        duration=sum(part.duration for part in parts),
        urcts_version=parts[0].urcts_version,
        blobs={digest: data for part in parts for digest, data in part.blobs.items()},
    )
    # A part that found no device would fail the gate alone, and must not pass in company.
    merged.complete = all(part.complete and part.devices for part in parts) and not missing_shards(merged)
    return merged


def _conflict(message: str) -> UsageError:
    return UsageError(f"cannot merge: {line(message, 600)}")


def _refuse_other_builds(parts: Sequence[Results]) -> None:
    """Runs on one device are parts of one run, so the build and its modes must be the same."""
    first: dict[str, Runtime] = {}
    for part in parts:
        runtimes = {runtime.id: runtime for runtime in part.runtimes}
        for device in part.devices:
            if runtime := runtimes.get(device.runtime):
                other = first.setdefault(device.slug, runtime)
                if other.id != runtime.id:
                    builds = f"UR {other.description} and UR {runtime.description}"
                    raise _conflict(f"{device.slug} ran with two runtimes: {builds}")
                for name in sorted({*runtime.environment, *other.environment}):
                    if _MODE.match(name) and runtime.environment.get(name) != other.environment.get(name):
                        raise _conflict(f"the runs on {device.slug} differ in {name}")


def _runtimes(parts: Sequence[Results]) -> dict[str, Runtime]:
    """Each with the modes that all of its parts share, and with no value that may be a secret."""
    merged: dict[str, Runtime] = {}
    for runtime in (runtime for part in parts for runtime in part.runtimes):
        own, withheld = variables.sorted_out(runtime.environment)
        earlier = merged.get(runtime.id, runtime)
        if earlier.wrapper != runtime.wrapper:
            wrappers = " and under ".join(each.wrapper or "no wrapper" for each in (earlier, runtime))
            raise _conflict(f"UR {runtime.description} ran under {wrappers}")
        shared = {k: v for k, v in own.items() if not _MODE.match(k) or earlier.environment.get(k) == v}
        others = sorted({*earlier.other_variables, *runtime.other_variables, *withheld})
        merged[runtime.id] = replace(runtime, environment=shared, other_variables=others)
    return merged


def _with_own_modes(part: Results, runtimes: dict[str, Runtime]) -> Iterator[Device]:
    """The part's devices, each with the modes that the merged runtime no longer has."""
    given = {runtime.id: variables.sorted_out(runtime.environment)[0] for runtime in part.runtimes}
    for device in part.devices:
        modes = {
            name: value
            for name, value in given.get(device.runtime, {}).items()
            if _MODE.match(name) and name not in runtimes[device.runtime].environment
        }
        yield replace(device, environment={**modes, **device.environment})


def _devices(parts: Sequence[Results], runtimes: dict[str, Runtime]) -> list[Device]:
    devices: dict[str, Device] = {}
    for device in (device for part in parts for device in _with_own_modes(part, runtimes)):
        first = asdict(devices.setdefault(device.slug, device))
        for key, value in asdict(device).items():
            if key != "environment" and value != first[key]:
                raise _conflict(f"two devices are {device.slug}, with {key} {first[key]!r} and {value!r}")
    return list(devices.values())


def _shards(parts: Sequence[Results]) -> list[str]:
    """The shards of the device that lacks most: half of one device and half of another is not a whole."""
    held: dict[str, list[str]] = {}
    for part in parts:
        for device in part.devices:
            held.setdefault(device.slug, []).extend(part.shards or [""])
    sharded = []
    for slug, shards in held.items():
        if len({shard.partition("/")[2] for shard in shards}) > 1:
            names = ", ".join(shard or "unsharded" for shard in shards)
            raise _conflict(f"the runs on {slug} are of different splits: {names}")
        if shards[0]:
            shards.sort(key=lambda shard: int(shard.partition("/")[0]))
            if len(set(shards)) < len(shards):
                raise _conflict(f"a shard of {slug} is given twice: {', '.join(shards)}")
            sharded.append(shards)
    return max(sharded, key=lambda shards: int(shards[0].partition("/")[2]) - len(shards), default=[])


def _cases(parts: Sequence[Results]) -> list[Case]:
    cases: dict[tuple[str, str], Case] = {}
    for part in parts:
        for case in part.cases:
            if case.key not in cases:
                cases[case.key] = case
            elif part.shards and case.area == "process":
                cases[case.key] = worse(cases[case.key], case)
            else:
                raise _conflict(f"{case.id} has two results on {case.device}")
    return [cases[key] for key in sorted(cases)]


def worse(one: Case, other: Case) -> Case:
    """Every process can fail outside a test, as in a crash at exit. No symptom is dropped."""
    milder, graver = sorted([one, other], key=lambda case: _SEVERITY.get(case.status, 0))
    symptoms = {failure.symptom for failure in graver.failures}
    extra = [
        replace(failure, status=status) if (status := status_of(milder, failure)) in FATAL else failure
        for failure in milder.failures
        if failure.symptom not in symptoms
    ]
    # A crash or a hang must stay the last failure, and the trace names each failure by its index.
    trace = [
        step | {"index": index + len(extra)} if isinstance(index := step.get("index"), int) else step
        for step in graver.trace
    ]
    return replace(graver, failures=extra + graver.failures, trace=trace)


def _absences(parts: Sequence[Results], devices: list[Device]) -> list[Absence]:
    found = {device.adapter for device in devices}
    absences: dict[str, Absence] = {}
    for absence in (absence for part in parts for absence in part.absent):
        if absence.requested or absence.broken:
            absences[absence.adapter] = absence
        elif absence.adapter not in found:
            absences.setdefault(absence.adapter, absence)
    return list(absences.values())
