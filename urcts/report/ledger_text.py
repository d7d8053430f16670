"""The coverage ledger for a terminal, and as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from urcts.report.ledger import KIND_LABELS, STATE_LABELS, STATES, Entry, Ledger
from urcts.report.wording import row_name
from urcts.results.acceptance import FAILING
from urcts.results.model import Case
from urcts.results.text import counted, line, markdown, markdown_table

Table = list[list[str]]


def _totals(entries: Sequence[Entry]) -> Table:
    counts = Counter((entry.experimental, entry.kind, entry.state) for entry in entries)
    table = [["", "all", *(state.replace("_", " ") for state in STATES)]]
    for experimental in (False, True):
        for kind, label in KIND_LABELS.items():
            row = [counts[experimental, kind, state] for state in STATES]
            if any(row):
                part = "experimental" if experimental else "core"
                table.append([f"{part}: {label}", str(sum(row)), *map(str, row)])
    return table


def _sections(ledger: Ledger, listed: Sequence[Entry]) -> dict[str, list[str]]:
    """The lines under each heading, as raw text."""
    sections: dict[str, list[str]] = {}
    for state in STATES:
        sections[STATE_LABELS[state].capitalize()] = [
            f"{entry.function} [{KIND_LABELS[entry.kind]}] {entry.text}"
            + (f" Reason: {entry.reason}" if entry.reason else "")
            for entry in listed
            if entry.state == state
        ]
    sections["Codes that the header does not list for the function"] = [
        f"{found.function} returned {found.code} on {', '.join(found.devices)}, as in {found.example}"
        for found in ledger.unlisted_codes
    ]
    sections["Reasons that match no statement"] = [
        f"{', '.join(entry.functions)}: {entry.says}" for entry in ledger.unused_reasons
    ]
    return {f"{heading} ({len(lines)})": lines for heading, lines in sections.items() if lines}


def as_text(ledger: Ledger, listed: Sequence[Entry]) -> str:
    """The totals come last, where a terminal leaves them in view."""
    lines = []
    for heading, items in _sections(ledger, listed).items():
        lines += [heading, *(f"  {line(item)}" for item in items), ""]
    table = _totals(ledger.entries)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for label, *numbers in table:
        cells = [number.rjust(width) for number, width in zip(numbers, widths[1:], strict=True)]
        lines.append("  ".join([label.ljust(widths[0]), *cells]))
    return "\n".join(lines)


def as_markdown(ledger: Ledger, listed: Sequence[Entry]) -> str:
    head, *rows = _totals(ledger.entries)
    lines = ["# Coverage", "", *markdown_table(head, rows)]
    for heading, items in _sections(ledger, listed).items():
        lines += ["", f"## {heading}", "", *(f"- {markdown(item)}" for item in items)]
    return "\n".join(lines)


def never_run(cases: Sequence[Case]) -> str:
    """The cases that every device skipped or did not support, by what they need."""
    ran = {row_name(case) for case in cases if case.status in ("passed", *FAILING)}
    needs = defaultdict(set)
    for case in cases:
        if row_name(case) not in ran:
            needs[row_name(case)].add(case.feature or case.message)
    groups = defaultdict(list)
    for name, needed in sorted(needs.items()):
        groups[" | ".join(sorted(needed))].append(name)
    lines = []
    for need, names in sorted(groups.items(), key=lambda group: -len(group[1])):
        lines += [f"{line(need)} ({len(names)})", *(f"  {line(name)}" for name in names)]
    return "\n".join([*lines, f"{counted(len(needs), 'case')} ran on no device"])
