"""A matrix for GitHub Actions: the job summary, and an annotation for each cause that no entry accepts."""

import re
from collections import defaultdict
from typing import NamedTuple

from urcts.report import rerun, scores
from urcts.report.matrix import Matrix, Since
from urcts.report.runs import Placed
from urcts.results.causes import Cause
from urcts.results.severity import Severity, worst_of
from urcts.results.text import counted, line, markdown, markdown_code, shell

#: GitHub shows ten errors and ten warnings of a step. The tenth says how many are left out.
_MOST_ANNOTATIONS = 10
_MOST_LISTED = 30
_WIDTH = 400


class _Sighting(NamedTuple):
    severity: Severity
    cause: Cause
    placed: Placed
    since: Since | None


class _NewCause(NamedTuple):
    severity: Severity
    title: str
    #: The file and line of the check.
    where: str
    #: Its key and devices, and since when it fails.
    facts: str
    command: str
    #: Earlier runs had it on each of its devices, so the change under test did not bring it.
    is_old: bool


def _described(sightings: list[_Sighting]) -> _NewCause:
    severity, cause, placed, _ = min(sightings, key=lambda each: each.severity)
    column, example = placed.column, cause.example
    facts = f"cause {cause.key} on {', '.join(each.placed.scored.name for each in sightings)}"
    known = [each.since for each in sightings if each.since]
    if known:
        facts += f"; first seen {min(known, key=lambda since: since.run.started).text}"
    if note := rerun.runtime_note(column.runtime):
        facts += f". {note}"
    is_old = sum(not since.is_now for since in known) == len(sightings)
    command = " ".join(map(shell, rerun.whole_command(example.case, column.device, column.runtime)))
    return _NewCause(severity, cause.caption, example.failure.where, facts, command, is_old)


def _new_causes(matrix: Matrix) -> list[_NewCause]:
    """Each once for all devices. Those of this run come first, and then the worst."""
    by_key = defaultdict(list)
    for placed in matrix.placed:
        for cause in placed.causes:
            if cause.is_new:
                by_key[cause.key].append(_Sighting(*worst_of(cause), placed, matrix.since(placed, cause)))
    return sorted(map(_described, by_key.values()), key=lambda each: (each.is_old, each.severity))


def _other_problems(matrix: Matrix) -> list[str]:
    """Why else the gate fails."""
    problems = list(matrix.missing)
    for run in matrix.runs:
        problems += [f"{run.source}: {problem}" for problem in run.problems()]
        problems += [
            f"{problem.device}: {counted(len(problem.cases), 'case')}: {problem.text}"
            for problem in run.verdict.problems
            if problem.kind == "unexpected" and not problem.cause
        ]
    return problems


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)


def _annotation(level: str, title: str, lines: list[str], where: str = "") -> str:
    place = re.fullmatch(r"([\w./-]+):(\d+)", where)
    properties = {"file": place[1], "line": place[2]} if place else {}
    properties["title"] = line(title, 200)
    listed = ",".join(f"{name}={_escaped(value, ':,')}" for name, value in properties.items())
    message = "\n".join(line(text, 2000) for text in lines)
    return f"::{level} {listed}::{_escaped(message)}"


def annotations(matrix: Matrix) -> list[str]:
    """Workflow commands. A cause that earlier runs had too is a warning, and all else an error."""
    errors = [_annotation("error", "No results", [text]) for text in matrix.missing]
    warnings: list[str] = []
    for cause in _new_causes(matrix):
        level, listed = ("warning", warnings) if cause.is_old else ("error", errors)
        lines = [cause.title, cause.facts, cause.command]
        listed.append(_annotation(level, f"{cause.severity.label}: {cause.title}", lines, cause.where))
    others = _other_problems(matrix)[len(matrix.missing) :]
    errors += [_annotation("error", "The gate fails", [text]) for text in others]
    for level, listed in [("error", errors), ("warning", warnings)]:
        if len(listed) > _MOST_ANNOTATIONS:
            more = f"{len(listed) - _MOST_ANNOTATIONS + 1:,} more are on the matrix's page."
            listed[_MOST_ANNOTATIONS - 1 :] = [_annotation(level, "And more", [more])]
    return errors + warnings


def _listed(heading: str, items: list[str]) -> list[str]:
    more = [f"- and {len(items) - _MOST_LISTED:,} more"] if len(items) > _MOST_LISTED else []
    return [f"### {heading}", "", *items[:_MOST_LISTED], *more, ""] if items else []


def _score_changes(matrix: Matrix) -> list[str]:
    changes = []
    for placed in matrix.placed:
        last = next((each for each in reversed(matrix.earlier(placed)) if each.core is not None), None)
        now = placed.scored.standing
        parts = (
            [("core", last.core, now.core), ("experimental", last.experimental, now.experimental)]
            if last
            else []
        )
        for name, before, part in parts:
            if before is not None and part.score.percent not in (None, before):
                change = f"{placed.scored.name}: {name} from {before:.1f}% to {scores.percent(part.score)}"
                changes.append(f"- {markdown(change)}")
    return changes


def job_summary(matrix: Matrix) -> str:
    causes = [
        f"- **{each.severity.label}:** {markdown(each.title, _WIDTH)}\n"
        f"  - {markdown(each.facts, 2000)}\n  - {markdown_code(each.command)}"
        for each in _new_causes(matrix)
    ]
    lines = [
        f"## Gate {'passed' if matrix.passed else 'FAILED'}: {counted(len(matrix.placed), 'device')}",
        "",
        *_listed("Problems", [f"- {markdown(text, _WIDTH)}" for text in _other_problems(matrix)]),
        *_listed("Causes that no entry accepts", causes),
        *scores.as_markdown(each.scored for each in matrix.placed),
        *_listed("Scores that changed since the last run", _score_changes(matrix)),
    ]
    return "\n".join(lines)
