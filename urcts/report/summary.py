"""A verdict in a few lines, for a terminal or a GitHub job summary."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

from urcts.report import cause_text, rerun, scores
from urcts.results.columns import missing_shards
from urcts.results.model import Device, Results
from urcts.results.severity import Severity, severity
from urcts.results.text import counted, line, markdown, markdown_code, markdown_table, shell
from urcts.results.verdict import AdapterVerdict, Counts, Problem, Verdict

#: The most problems of one kind that are listed for an adapter, and the most notes.
LISTED = 12
WIDTH = 400
EMULATED = "emulated, not hardware"
WITHOUT_ORACLE = "without the oracle"
#: In the order of the fields of `Counts`.
LABELS = [
    "passed",
    "layer answers",
    "known deviations",
    "failed shoulds",
    "unexpected",
    "unsupported",
    "skipped",
    "not run",
]


class _Listed(NamedTuple):
    """A problem, in raw text."""

    message: str
    facts: Sequence[str] = ()
    #: Those that show it, ready for a shell.
    commands: Sequence[str] = ()


def summary(results: Results, verdict: Verdict, source: Path | str = "") -> str:
    """`source` is the path of the stored results, for the commands that read them."""
    lines = []
    for adapter in verdict.adapters.values():
        lines.append(_heading(adapter))
        for each in adapter.devices:
            lines.append(f"  {_label(each.device)}")
            lines.append(f"    core: {_counts(each.core)}")
            if each.experimental.total:
                lines.append(f"    experimental: {_counts(each.experimental)}")
        for message, facts, commands in _problems(results, verdict, adapter.name, str(source)):
            lines.append(f"  ! {line(message, WIDTH)}")
            lines += [f"    {line(fact, WIDTH)}" for fact in facts]
            lines += [f"      {command}" for command in commands]
    lines += scores.as_text(scores.of_results(results))
    lines += [f"note: {line(note, WIDTH)}" for note in _notes(results, verdict)]
    lines += [f"! {line(each.message, WIDTH)}" for each in _problems(results, verdict, "")]
    lines.append(_conclusion(results, verdict))
    return "\n".join(map(line, lines))


def markdown_summary(results: Results, verdict: Verdict) -> str:
    lines = [
        f"## {markdown(_conclusion(results, verdict))}",
        "",
        *_markdown_problems(results, verdict, ""),
        "",
        *scores.as_markdown(scores.of_results(results)),
    ]
    for adapter in verdict.adapters.values():
        rows = [
            [_label(each.device), part, *(f"{number:,}" for number in astuple(counts))]
            for each in adapter.devices
            for part, counts in [("core", each.core), ("experimental", each.experimental)]
            if counts.total or part == "core"
        ]
        lines += [f"### {markdown(_heading(adapter))}", ""]
        if rows:
            lines += [*markdown_table(["device", "API", *LABELS], rows), ""]
        lines += [*_markdown_problems(results, verdict, adapter.name), ""]
    if notes := _notes(results, verdict):
        lines += ["### Notes", "", *(f"- {markdown(note, WIDTH)}" for note in notes)]
    return "\n".join(lines).replace("\n\n\n", "\n\n").strip() + "\n"


def _markdown_problems(results: Results, verdict: Verdict, adapter: str) -> Iterator[str]:
    for message, facts, commands in _problems(results, verdict, adapter):
        yield f"- {markdown(message, WIDTH)}"
        yield from (f"  - {markdown(fact, WIDTH)}" for fact in facts)
        yield from (f"  - {markdown_code(command)}" for command in commands)


def _heading(adapter: AdapterVerdict) -> str:
    label = f" ({EMULATED})" if adapter.emulated else ""
    return f"{adapter.name}{label}: {'passed' if adapter.passed else 'FAILED'}"


def _label(device: Device) -> str:
    facts = [device.name, device.driver and f"driver {device.driver}", EMULATED if device.emulated else ""]
    facts.append(WITHOUT_ORACLE if device.without_oracle else "")
    facts.append("thorough" if device.thorough else "")
    described = ", ".join(line(fact, 100) for fact in facts if fact)
    return f"{device.slug} ({described})" if described else device.slug


def _counts(counts: Counts) -> str:
    parts = [
        f"{number:,} {label.removesuffix('s') if number == 1 else label}"
        for number, label in zip(astuple(counts), LABELS, strict=True)
        if number
    ]
    return ", ".join(parts) or "no cases"


def _problems(results: Results, verdict: Verdict, adapter: str, source: str = "") -> Iterator[_Listed]:
    """The worst causes come first. A flood of one kind hides no other kind."""
    by_kind: dict[str, list[Problem]] = {}
    for problem in verdict.problems:
        if problem.adapter == adapter:
            by_kind.setdefault(problem.kind, []).append(problem)
    for kind, problems in by_kind.items():
        problems.sort(key=lambda problem: severity(problem.cause) if problem.cause else Severity.OTHER)
        for problem in problems[:LISTED]:
            if problem.cases:
                yield _with_cases(results, verdict.devices[problem.device].device, problem, source)
            elif problem.device and kind != "fixed":
                yield _Listed(f"{problem.device}: {problem.text}")
            else:
                yield _Listed(problem.text)
        if len(problems) > LISTED:
            yield _Listed(f"and {len(problems) - LISTED:,} more ({kind.replace('_', ' ')})")


def _with_cases(results: Results, device: Device, problem: Problem, source: str) -> _Listed:
    runtime = next((each for each in results.runtimes if each.id == device.runtime), None)
    commands = [rerun.whole_command(problem.cases[0], device, runtime)]
    if problem.cause:
        commands += cause_text.commands(problem.cause, device, runtime, source)
    return _Listed(
        f"{counted(len(problem.cases), 'case')}: {problem.text}",
        cause_text.facts(problem.cause) if problem.cause else [],
        [" ".join(map(shell, words)) for words in commands],
    )


def _notes(results: Results, verdict: Verdict) -> list[str]:
    unmatched = [stale.text for stale in verdict.stale if stale.kind != "fixed"]
    notes = unmatched[:LISTED]
    if len(unmatched) > LISTED:
        notes.append(f"{len(unmatched) - LISTED:,} more entries or patterns match no case")
    if verdict.untriaged:
        notes.append(
            f"{counted(len(verdict.untriaged), 'untriaged deviation')}: {', '.join(verdict.untriaged)}"
        )
    if inferred := {each.deviation for case in results.cases for each in case.failures if each.inferred}:
        notes.append(
            f"{counted(len(inferred), 'known deviation')} showed here that had only been inferred for such "
            "a device; `urcts expect` records them as confirmed"
        )
    if unchecked := sum(bool(case.unchecked) for case in results.cases):
        notes.append(
            f"in {counted(unchecked, 'case')}, none of which is counted as passed, a check could not be made"
        )
    if any(problem.cases for problem in verdict.problems):
        notes += [rerun.runtime_note(each) for each in results.runtimes if not os.path.exists(each.loader)]
    for absence in results.absent:
        if not absence.requested and not absence.broken:
            notes.append(f"{absence.adapter} was not tested: {absence.reason}")
    return list(filter(None, notes))


def _conclusion(results: Results, verdict: Verdict) -> str:
    scope = [counted(len(results.cases), "case") + " on " + counted(len(results.devices), "device")]
    scope += [f"UR {runtime.description}" for runtime in results.runtimes]
    if results.devices and all(device.emulated for device in results.devices):
        scope.append(EMULATED)
    if any(device.without_oracle for device in results.devices):
        scope.append(WITHOUT_ORACLE)
    if results.partial:
        scope.append("a selection of the suite")
    if missing_shards(results):
        scope.append(f"only shard {', '.join(results.shards)}")
    return f"Gate {'passed' if verdict.passed else 'FAILED'}: {'; '.join(scope)}"
