"""What a case shows its adapter to go without, as the spec permits. It may not lose what it has."""

import re
from collections.abc import Iterator

from urcts.results.expectations import Expectations
from urcts.results.model import DEFAULT_MODE, Case, Device, Runtime
from urcts.results.patterns import matches_any, matches_release

QUERY_PREFIX = "UR_DEVICE_INFO_"


def requirements(device: Device, runtime: Runtime | None, expectations: Expectations) -> list[str]:
    profile = expectations.profiles.get(expectations.profile_by_default(device, runtime) or "")
    tables = [expectations.adapters.get(device.adapter), profile]
    return [name.removeprefix(QUERY_PREFIX) for table in tables if table for name in table.requires]


def shortfalls(case: Case) -> list[str]:
    """Missing features, permitted refusals, and the recommendations that failed and have no entry."""
    advice = [each.symptom for each in case.failures if each.level == "should" and not each.deviation]
    features = [case.feature.removeprefix(QUERY_PREFIX)] if case.feature else []
    return list(dict.fromkeys([*features, *case.lacks, *advice]))


def losses(case: Case, device: Device, runtime: Runtime | None, expectations: Expectations) -> Iterator[str]:
    """Each in the words of the gate's complaint."""
    found = shortfalls(case)
    if not found and case.status != "unsupported":
        return
    refused = case.entry_points if case.status == "unsupported" or case.feature else []
    required = requirements(device, runtime, expectations)
    if names := [name for name in [*found, *refused] if " " not in name and matches_any(required, name)]:
        yield f"unsupported, but the adapter requires {names[0]}"
        return
    table = expectations.adapters.get(device.adapter)
    kept_here = table and any(matches_release(term, runtime) for term in table.keeps_in or ["*"])
    keeps = table.keeps if table and kept_here and device.mode == DEFAULT_MODE else []
    name = expectations.profile_of(device, runtime)
    # Nobody can know yet what an adapter does with a name that is newer than every release.
    if (
        name
        and runtime
        and not set(runtime.new_names).isdisjoint(re.findall(r"\w+", " ".join([case.id, *found])))
    ):
        name = None
    for each in found:
        if matches_any(keeps, each):
            yield f"lost, though `keeps` of [adapters.{device.adapter}] lists it: {each}"
        elif name:
            lacks = expectations.profiles[name].lacks
            if not matches_any(lacks, each) and not matches_any(lacks, f"{each} in {case.id}"):
                yield f"lost, and `lacks` of [profiles.{name}] does not list it: {each}"
