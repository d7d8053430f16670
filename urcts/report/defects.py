"""The known defects of `adapters.toml` as Markdown: in full, or as an index."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from urcts.report import rerun
from urcts.results.expectations import NO_LAYER, Deviation, Expectations
from urcts.results.model import Runtime
from urcts.results.patterns import matches_release
from urcts.results.text import markdown, markdown_code, markdown_table, shell

#: In the order of the page, each with its introduction.
_SECTIONS = {
    "adapter": ("Adapter bugs", "The adapter breaks a statement of the spec."),
    "loader": ("Loader bugs", "The loader, or one of its layers, breaks a statement of the spec."),
    "driver": ("Driver bugs", "The cause is in the driver below the adapter."),
    "system": (
        "Faults of the system",
        "The cause is in the operating system, or in Wine. These accuse no adapter.",
    ),
    "spec": (
        "Where the spec is unclear",
        "These accuse no adapter: the spec needs a decision, or should change.",
    ),
    "suite": ("Where the suite is out of date", "A test does not fit the header, and waits for an edit."),
    "untriaged": ("Not yet triaged", "These were recorded from a run, and not yet checked against the spec."),
    "older": ("Only in older releases", "Each shows with `--runtime` naming one of its releases."),
}
_GUIDE_TO_ENTRIES = [
    "An entry that names no releases is accepted in all of them. `urcts defects` writes this page from",
    "`adapters.toml`. For an adapter that the installed runtime lacks, add `--runtime` to its command.",
]
_GUIDE_TO_INDEX = [
    "`urcts defects --index` writes this page from `adapters.toml`. `urcts defects ENTRY` prints an entry in",
    "full, with the spec's statement, the cause, the releases and the command that shows it.",
    "",
    "An entry is confirmed on the platforms that its row names, and only inferred on others. One that is",
    "confirmed on a stand-in alone has not been seen on hardware.",
]


def _is_past(term: str, releases: Sequence[str]) -> bool:
    """Whether a term of `releases` covers an older release, but neither today's nor a later build."""
    *older, today, later = (matches_release(term, Runtime("", name, "", "", "")) for name in [*releases, ""])
    return any(older) and not today and not later


def _section(entry: Deviation, releases: Sequence[str]) -> str:
    if entry.releases and all(_is_past(term, releases) for term in entry.releases):
        return "older"
    return "untriaged" if entry.untriaged else entry.kind


def _is_emulated(entry: Deviation) -> bool:
    seen = [place.startswith("stand-in") or "(emulated)" in place for place in entry.seen_on]
    return entry.emulated is True or (bool(seen) and all(seen))


def _adapters(entry: Deviation) -> str:
    names = "every adapter" if "*" in entry.adapters else ", ".join(entry.adapters)
    return names + (
        " (emulated: seen over a stand-in driver, not on hardware)" if _is_emulated(entry) else ""
    )


def _command(entry: Deviation, expectations: Expectations, older: bool) -> str:
    name = entry.adapters[0]
    backend = expectations.adapters[name].backend if name in expectations.adapters else name
    under = "wine" if entry.systems == ["wine"] else ""
    words = rerun.command(_is_emulated(entry) and backend != "opencl", entry.cases[0], under)  # no stand-in
    if backend != "*":
        words += ["--backend", backend]
    if backend == "level_zero" and entry.seen_on and "stand-in" not in entry.seen_on:
        words.append("--capture")
    if not entry.cases[0].startswith("process::"):  # which is no test, and takes a whole run
        words += ["--case", entry.cases[0]]
    if entry.layers and NO_LAYER not in entry.layers and "*" not in entry.layers[0]:
        words += ["--layers", entry.layers[0]]
    if older:
        words += ["--runtime", "DIR"]
    return " ".join(map(shell, [*words, *rerun.OUT]))


def _paragraph(text: str) -> str:
    return markdown(" ".join(text.split()))


def _entry(entry: Deviation, expectations: Expectations, older: bool) -> Iterator[str]:
    yield from [f"### {_paragraph(entry.title)}", ""]
    if entry.spec:
        yield from [f"> {_paragraph(entry.spec)}", ""]
    if entry.reason:
        yield from [_paragraph(entry.reason), ""]
    facts = {
        "Adapters": markdown(_adapters(entry)),
        "Releases": ", ".join(map(markdown_code, entry.releases)),
        "Systems": ", ".join(entry.systems),
        "Platforms": ", ".join(map(markdown_code, entry.platforms)),
        "Drivers": ", ".join(map(markdown_code, entry.drivers)),
        "Seen on": entry.seen_on and ", ".join(map(markdown_code, entry.seen_on)) + "; inferred elsewhere",
        "Upstream meant it": _paragraph(entry.intended),
        "Only when": "; ".join(
            ", ".join(markdown_code(f"{k}={v}") for k, v in each.items()) for each in entry.when
        ),
        "Undefined behaviour": _paragraph(entry.undefined),
        "Does not always show": _paragraph(entry.may_pass),
        "Shows now and then in": ", ".join(map(markdown_code, entry.also_in)),
        "Link": entry.link and markdown_code(entry.link),
        "Entry": f"{markdown_code(entry.id)} ({entry.kind})",
        "Shown by": markdown_code(_command(entry, expectations, older)),
    }
    yield from (f"- {label}: {value}" for label, value in facts.items() if value)
    yield ""


def _confirmed_on(entry: Deviation) -> str:
    """Without the drivers' versions, which the full text has."""
    places = dict.fromkeys(place.partition(" / ")[0] for place in entry.seen_on)
    return ", ".join(places) or ("stand-in" if entry.emulated is True else "all")


def _table(entries: list[Deviation], older: bool) -> list[str]:
    rows = [
        [
            entry.id,
            " ".join(entry.title.split()),
            "all" if "*" in entry.adapters else ", ".join(entry.adapters),
            _confirmed_on(entry),
            *([", ".join(entry.releases)] if older else []),
        ]
        for entry in sorted(entries, key=lambda entry: entry.id)
    ]
    header = ["Entry", "Defect", "Adapters", "Confirmed on", *(["Releases"] if older else [])]
    return [*markdown_table(header, rows), ""]


def _page(
    entries: list[Deviation],
    releases: Sequence[str],
    guide: list[str],
    listing: Callable[[list[Deviation], bool], list[str]],
) -> str:
    sections = defaultdict(list)
    for entry in entries:
        sections[_section(entry, releases)].append(entry)
    present = [(*_SECTIONS[name], name == "older", sections[name]) for name in _SECTIONS if sections[name]]

    lines = ["# Known defects", "", f"What the suite finds in Unified Runtime {releases[-1]}, by root cause."]
    lines += [*guide, ""]
    totals = [
        [heading, str(len(members)), str(sum(map(_is_emulated, members)))]
        for heading, _, _, members in present
    ]
    lines += markdown_table(["", "Causes", "Of which emulated"], totals) if totals else ["None is recorded."]
    lines.append("")
    for heading, introduction, older, members in present:
        lines += [f"## {heading}", "", introduction, "", *listing(members, older)]
    return "\n".join(lines)


def render(expectations: Expectations, releases: Sequence[str]) -> str:
    """Every entry in full. `releases` are all that are known, from the oldest to today's."""

    def listing(entries: list[Deviation], older: bool) -> list[str]:
        ordered = sorted(entries, key=lambda entry: (_is_emulated(entry), entry.adapters))
        return [line for entry in ordered for line in _entry(entry, expectations, older)]

    return _page(expectations.deviations, releases, _GUIDE_TO_ENTRIES, listing)


def render_index(expectations: Expectations, releases: Sequence[str]) -> str:
    """A row for each entry."""
    return _page(expectations.deviations, releases, _GUIDE_TO_INDEX, _table)


def render_entries(entries: list[Deviation], expectations: Expectations, releases: Sequence[str]) -> str:
    """These entries in full, with no page around them."""
    return "\n".join(
        line
        for entry in entries
        for line in _entry(entry, expectations, _section(entry, releases) == "older")
    )
