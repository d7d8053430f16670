"""A comparison as text, Markdown or JSON."""

import json
from collections.abc import Iterator
from typing import get_args

import msgspec

from urcts.results.compare import Change, Comparison, Kind, Outcome
from urcts.results.text import counted, line, markdown, markdown_code

#: The most cases that are named for one change. JSON names all.
LISTED = 5
FORMAT = 1


def as_json(comparison: Comparison) -> str:
    document = {"format": FORMAT, **msgspec.to_builtins(comparison), "exit_code": comparison.exit_code}
    return json.dumps(document, indent=2)


def as_text(comparison: Comparison) -> str:
    lines = [_title(comparison), *_devices(comparison)]
    for heading, groups in _sections(comparison):
        lines += ["", heading]
        for description, changes in groups:
            lines.append(f"  {description}")
            lines += [f"    {change.id}" for change in changes[:LISTED]]
            if len(changes) > LISTED:
                lines.append(f"    and {len(changes) - LISTED:,} more")
    return "\n".join(map(line, [*lines, "", _totals(comparison)]))


def as_markdown(comparison: Comparison) -> str:
    lines = [f"## {markdown(_title(comparison))}", "", markdown(_totals(comparison)), ""]
    lines += [f"- {markdown(note)}" for note in _devices(comparison)]
    for heading, groups in _sections(comparison):
        lines += ["", f"### {heading}", ""]
        for description, changes in groups:
            lines.append(f"- {markdown(description)}")
            lines += [f"  - {markdown_code(change.id)}" for change in changes[:LISTED]]
            if len(changes) > LISTED:
                lines.append(f"  - and {len(changes) - LISTED:,} more")
    return "\n".join(lines).replace("\n\n\n", "\n\n").strip()


def _title(comparison: Comparison) -> str:
    before, after = (", ".join(names) or "unknown" for names in (comparison.before, comparison.after))
    return f"From UR {before} to {after}"


def _devices(comparison: Comparison) -> Iterator[str]:
    for pairing in comparison.devices:
        if pairing.before is None:
            yield f"{pairing.after} is only in the second run"
        elif pairing.after is None:
            yield f"{pairing.before} is only in the first run"
        elif pairing.before != pairing.after:
            yield f"{pairing.before} is compared with {pairing.after}"


def _sections(comparison: Comparison) -> Iterator[tuple[str, list[tuple[str, list[Change]]]]]:
    for kind in get_args(Kind):
        groups: dict[tuple[str, Outcome, Outcome], list[Change]] = {}
        for change in comparison.changes:
            if change.kind == kind:
                groups.setdefault((change.device, change.before, change.after), []).append(change)
        if groups:
            heading = f"{kind.capitalize()}: {counted(sum(map(len, groups.values())), 'case')}"
            yield heading, [(_describe(changes[0]), changes) for changes in groups.values()]


def _describe(change: Change) -> str:
    device = change.device + (" (emulated)" if change.emulated else "")
    return f"{device}: was {_words(change.before)}, now {_words(change.after)}"


def _words(outcome: Outcome) -> str:
    return outcome.status + (f" ({line('; '.join(outcome.symptoms), 300)})" if outcome.symptoms else "")


def _totals(comparison: Comparison) -> str:
    kinds = [change.kind for change in comparison.changes]
    totals = ", ".join(f"{kinds.count(kind):,} {kind}" for kind in get_args(Kind))
    start = (
        f"{counted(comparison.compared, 'case')} compared" if comparison.compared else "Nothing to compare"
    )
    unreached = f"; the second run did not reach {comparison.unreached:,}" if comparison.unreached else ""
    return f"{start}: {totals}{unreached}"
