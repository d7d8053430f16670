"""Judges results against expectations. docs/gate.md gives the rules."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from urcts.results.acceptance import accept
from urcts.results.columns import LOADER, Column, columns, in_shards, is_whole, missing_shards, pair
from urcts.results.expectations import Expectations
from urcts.results.losses import requirements
from urcts.results.model import Case, Results
from urcts.results.patterns import matches
from urcts.results.staleness import Evidence, examine
from urcts.results.text import counted
from urcts.results.unexpected import unexpected
from urcts.results.verdict import AdapterVerdict, Counts, DeviceVerdict, Problem, Stale, Verdict, outcome

__all__ = ["accept", "judge"]


def judge(results: Results, expectations: Expectations, baseline: Results | None = None) -> Verdict:
    """Judge every case afresh, setting `Case.expected` and `Failure.deviation`, and then the run."""
    matrix = columns(results)
    whole = is_whole(results)
    problems = list(_run_problems(results))
    for column in matrix:
        for case in column.cases.values():
            accept(case, column.device, column.runtime, expectations)
        problems += unexpected(column, expectations)
        if column.discovered:
            problems += _device_problems(column, expectations, whole)
        elif column.device in results.devices and column.device.backend != LOADER:
            message = "discovery reached no device"
            problems.append(Problem(column.device.adapter, "empty", message, column.device.slug))
    if baseline is not None:
        share = replace(baseline, cases=[case for case in baseline.cases if in_shards(case.id, results)])
        problems += _regressions(columns(share), matrix, expectations)

    stale: list[Stale] = []
    untriaged, unshown = [], []
    for evidence in examine(results, matrix, expectations):
        for column in evidence.fixed:
            advice = _advice_on_fixed(evidence, column, expectations)
            problems.append(Problem(column.device.adapter, "fixed", advice, column.device.slug))
            stale.append(Stale(evidence.entry.id, "fixed", advice))
        for column, cases in evidence.fixed_cases.items():
            advice = (
                f"the deviation {evidence.entry.id!r} is fixed in these cases on {column.device.slug}: "
                f"take them out of its entry in {expectations.file_of(evidence.entry)}"
            )
            problems.append(Problem(column.device.adapter, "fixed", advice, column.device.slug, cases))
            stale.append(Stale(evidence.entry.id, "fixed", advice))
        stale += _unmatched(evidence)
        unshown += evidence.unshown
        if evidence.entry.untriaged and evidence.shown:
            untriaged.append(evidence.entry.id)
        if evidence.entry.untriaged and not expectations.allows_untriaged:
            problems += _untriaged(evidence, expectations)
    for column in matrix:
        profile = expectations.profile_by_default(column.device, column.runtime)
        if profile and (changes := expectations.switches(profile, column.device, column.runtime)):
            cause = f"as it ran with {', '.join(changes)}"
            text = f"{column.device.slug} is not held to [profiles.{profile}], {cause}"
            stale.append(Stale(profile, "not_applied", text))
    if whole:
        stale += _unmatched_requirements(matrix, expectations)

    devices = {column.device.slug: _device_verdict(column, problems) for column in matrix}
    return Verdict(problems, _adapter_verdicts(devices, problems), devices, stale, untriaged, unshown)


def _run_problems(results: Results) -> Iterator[Problem]:
    for absence in results.absent:
        if absence.requested or absence.broken:
            state = "asked for, but absent" if absence.requested else "absent"
            message = f"{state}: {absence.reason.rstrip('.')}. {absence.remedy}"
            yield Problem(absence.adapter, "absent", message.strip())
    if not results.devices:
        yield Problem("", "empty", "no device was tested")
    elif not results.cases:
        yield Problem("", "empty", "no case ran")
    elif not is_whole(results) and all(case.status == "skipped" for case in results.cases):
        yield Problem("", "empty", "every case was skipped")
    # One shard is judged by itself. Merging marks a set that lacks one as incomplete.
    missing = missing_shards(results)
    if missing and (len(results.shards) > 1 or not results.complete):
        yield Problem("", "missing_shards", f"shards are missing: {', '.join(missing)}")
    if not results.complete:
        yield Problem("", "incomplete", "the results are incomplete")


def _device_problems(column: Column, expectations: Expectations, whole: bool) -> Iterator[Problem]:
    device = column.device
    if whole and not any(case.status == "passed" for case in column.cases.values()):
        yield Problem(device.adapter, "empty", "no case passed on this device", device.slug)
    for name in requirements(device, column.runtime, expectations):
        is_query = name.isupper()
        if is_query and not any(matches(name, feature) for feature in device.features):
            message = f"the adapter requires {name}, which this device does not claim"
            yield Problem(device.adapter, "missing_feature", message, device.slug)


def _regressions(
    baseline: list[Column], matrix: list[Column], expectations: Expectations
) -> Iterator[Problem]:
    entries = {entry.id: entry for entry in expectations.deviations}
    for before, after in pair(baseline, matrix):
        if before is None:
            continue
        passed = [case for case in before.cases.values() if case.status == "passed"]
        if after is None:
            if passed:
                message = f"{before.device.slug} passed {counted(len(passed), 'case')} in the baseline"
                yield Problem(before.device.adapter, "regressed", f"{message}, and is missing")
            continue
        lost: dict[str, list[Case]] = defaultdict(list)
        # An entry that is new since the baseline, and confirmed, is how the user accepts a regression.
        old = {failure.deviation for case in before.cases.values() for failure in case.failures}
        for case in passed:
            now = after.cases.get(case.id)
            if now is None or now.status in ("unsupported", "skipped"):
                lost[now.status if now else "missing"].append(now or case)
                continue
            spread = {each.deviation for each in now.failures if each.inferred or each.deviation in old}
            for name in filter(None, spread):
                if not entries[name].varies_in(case.id):
                    lost[f"shows {name!r}"].append(now)
        for status, cases in lost.items():
            message = f"passed in the baseline, now {status}"
            yield Problem(after.device.adapter, "regressed", message, after.device.slug, cases)


def _advice_on_fixed(evidence: Evidence, column: Column, expectations: Expectations) -> str:
    fact = f"the deviation {evidence.entry.id!r} is fixed on {column.device.slug}"
    file = expectations.file_of(evidence.entry)
    if evidence.shown:
        still = evidence.shown[0].device.slug
        return f"{fact} but not on {still}: narrow its entry in {file}"
    return f"{fact}: remove its entry from {file}, or narrow it to where it still holds"


def _untriaged(evidence: Evidence, expectations: Expectations) -> Iterator[Problem]:
    entry = evidence.entry
    message = f"the entry {entry.id!r} is untriaged: complete it in {expectations.file_of(entry)}"
    for column in [*evidence.shown, *evidence.unproven]:
        yield Problem(column.device.adapter, "untriaged", message, column.device.slug)


def _unmatched(evidence: Evidence) -> Iterator[Stale]:
    name = evidence.entry.id
    if evidence.unmatched and not evidence.matched:
        yield Stale(name, "unmatched_entry", f"the entry {name!r} matches no case")
        return
    for pattern in evidence.unmatched:
        yield Stale(name, "unmatched_pattern", f"in the entry {name!r}, no case matches {pattern}")


def _unmatched_requirements(matrix: list[Column], expectations: Expectations) -> Iterator[Stale]:
    """A misspelt entry point would guard nothing. An older release may just lack it, so this is a note."""
    unmatched = {
        (column.device.adapter, name)
        for column in matrix
        if column.runtime and column.runtime.codes
        for name in requirements(column.device, column.runtime, expectations)
        if not name.isupper() and not any(matches(name, function) for function in column.runtime.codes)
    }
    for adapter, name in sorted(unmatched):
        message = f"[adapters.{adapter}] requires {name}, which matches no entry point of this runtime"
        yield Stale(adapter, "unmatched_pattern", message)


def _device_verdict(column: Column, problems: list[Problem]) -> DeviceVerdict:
    device, cases = column.device, column.cases.values()
    core = Counter(outcome(case) for case in cases if not case.experimental)
    experimental = Counter(outcome(case) for case in cases if case.experimental)
    failed = any(
        problem.device == device.slug or not (problem.device or problem.adapter) for problem in problems
    )
    return DeviceVerdict(device, not failed, Counts(**core), Counts(**experimental))


def _adapter_verdicts(
    devices: dict[str, DeviceVerdict], problems: list[Problem]
) -> dict[str, AdapterVerdict]:
    troubled = {problem.adapter for problem in problems} - {""}
    verdicts = {}
    for name in dict.fromkeys([*(each.device.adapter for each in devices.values()), *sorted(troubled)]):
        own = [each for each in devices.values() if each.device.adapter == name]
        verdicts[name] = AdapterVerdict(name, name not in troubled and all(each.passed for each in own), own)
    return verdicts
