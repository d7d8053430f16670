"""The contents of `adapters.toml`. docs/adapters-toml.md describes the format."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct

from urcts.results import patterns
from urcts.results.model import Case, Device, Runtime
from urcts.results.patterns import matches_any
from urcts.results.toml_source import Source

FORMAT = 1
NO_LAYER = "none"

Kind = Literal["adapter", "loader", "driver", "spec"]
Mishap = Literal["failed", "crashed", "timed_out"]


class Adapter(Struct):
    backend: str
    version: int | None = None
    environment: dict[str, str] = {}
    remedy: str = ""
    single_platform: bool = False
    #: Patterns over device queries and entry points that may not be `unsupported`.
    requires: list[str] = []


class Deviation(Struct, kw_only=True):
    """One root cause."""

    id: str
    adapters: list[str]
    kind: Kind
    title: str
    spec: str = ""
    reason: str = ""
    link: str = ""
    cases: list[str]
    symptoms: list[str]
    status: list[Mishap] = []
    platforms: list[str] = []
    drivers: list[str] = []
    devices: list[str] = []
    releases: list[str] = []
    layers: list[str] = []
    emulated: bool | str = False
    may_pass: str = ""
    untriaged: bool = False

    def __post_init__(self) -> None:
        self.status = self.status or ["failed"]

    def applies_to(self, device: Device, runtime: Runtime | None) -> bool:
        narrowings = [
            (self.platforms, device.platform),
            (self.drivers, device.driver),
            (self.devices, device.slug),
        ]
        return (
            (device.adapter in self.adapters or "*" in self.adapters)
            and self.emulated in ("any", device.emulated)
            and all(not wanted or matches_any(wanted, value) for wanted, value in narrowings)
            and (not self.releases or any(patterns.matches_release(term, runtime) for term in self.releases))
        )

    def applies_to_layers(self, case: Case) -> bool:
        return not self.layers or any(matches_any(self.layers, name) for name in case.layers or [NO_LAYER])


@dataclass
class Expectations:
    adapters: dict[str, Adapter] = field(default_factory=dict)
    deviations: list[Deviation] = field(default_factory=list)
    path: Path = Path("adapters.toml")
    #: The file as it was read.
    text: str = field(default="", repr=False, compare=False)

    def __post_init__(self) -> None:
        self._by_symptom: dict[str, list[Deviation]] = {}
        self._by_test: dict[tuple[str, str], list[tuple[Deviation, set[str], list[str]]]] = {}

    def naming(self, case_id: str, symptom: str) -> Iterator[Deviation]:
        """The entries whose `cases` and `symptoms` match, in the file's order.

        The entries are sifted once for each test function and symptom, not once for each case.
        """
        test = case_id.partition("[")[0]
        if (test, symptom) not in self._by_test:
            self._by_test[test, symptom] = list(self._candidates(test, symptom))
        for entry, exact, wild in self._by_test[test, symptom]:
            if case_id in exact or matches_any(wild, case_id):
                yield entry

    def _candidates(self, test: str, symptom: str) -> Iterator[tuple[Deviation, set[str], list[str]]]:
        if symptom not in self._by_symptom:
            self._by_symptom[symptom] = [e for e in self.deviations if matches_any(e.symptoms, symptom)]
        for entry in self._by_symptom[symptom]:
            near = [p for p in entry.cases if p.startswith(test) or test.startswith(p.partition("*")[0])]
            if near:
                yield entry, set(near), [pattern for pattern in near if "*" in pattern]


def load(path: Path | str) -> Expectations:
    return parse(Source.read(Path(path)))


def parse(source: Source) -> Expectations:
    document = source.parse()
    version = document.get("format")
    if type(version) is int and version > FORMAT:
        message = f"format {version} is newer than this urcts reads ({FORMAT}); upgrade urcts"
        raise source.error(("format",), message)
    source.check_keys((), document, ["format", "adapters", "deviation"])
    if type(version) is not int or version != FORMAT:
        raise source.error(("format",), f"the file must start with `format = {FORMAT}`")
    tables, entries = document.get("adapters", {}), document.get("deviation", [])
    if not isinstance(tables, dict):
        raise source.error(("adapters",), "write each adapter as a table, [adapters.NAME]")
    if not isinstance(entries, list):
        raise source.error(("deviation",), "write each deviation as [[deviation]], with double brackets")

    adapters = {name: source.convert(("adapters", name), table, Adapter) for name, table in tables.items()}
    for name, adapter in adapters.items():
        for keys, message in _mistakes_of_table(name, adapter):
            raise source.error(("adapters", name, *keys), message)
    deviations: dict[str, Deviation] = {}
    for position, table in enumerate(entries):
        entry = source.convert(("deviation", position), table, Deviation)
        if entry.id in deviations:
            raise source.error(("deviation", position, "id"), f"the id {entry.id!r} is used twice")
        for key, message in _mistakes(entry, adapters):
            raise source.error(("deviation", position, key), message)
        deviations[entry.id] = entry
    return Expectations(adapters, list(deviations.values()), source.path, source.text)


def _mistakes_of_table(name: str, adapter: Adapter) -> Iterator[tuple[tuple[str, ...], str]]:
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        yield (), "an adapter's name holds only letters, digits, '-', '_' and '.'"
    if not re.fullmatch(r"[a-z0-9_]+", adapter.backend):
        yield ("backend",), f"write the backend in lower case, as `--backend` takes it: {adapter.backend!r}"
    for pattern in adapter.requires:
        if not re.fullmatch(r"[A-Z0-9_*]+|(ur|\*)[\w*]+", pattern):
            yield ("requires",), f"{pattern!r} is neither a device query in capitals nor an entry point"


def _mistakes(entry: Deviation, adapters: dict[str, Adapter]) -> Iterator[tuple[str, str]]:
    """What is wrong with an entry although each value has the right type: the key, and why."""
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", entry.id):
        yield "id", "an id holds only letters, digits, '-', '_' and '.'"
    for key in ["adapters", "cases", "symptoms"]:
        if not getattr(entry, key) or not all(getattr(entry, key)):
            yield key, f"{key} must not be empty"
    for key in ["title"] if entry.untriaged else ["title", "spec", "reason"]:
        if not getattr(entry, key).strip():
            yield key, f"the entry {entry.id!r} needs a {key}"
    if "\n" in entry.title.strip():
        yield "title", "a title is one line"
    if entry.link and not re.fullmatch(r"https?://\S+", entry.link):
        yield "link", "a link is an http or https address"
    for name in set(entry.adapters) - set(adapters):
        # Any other name is the backend of an adapter that has no table.
        for close in difflib.get_close_matches(name[:100].lower(), adapters, n=1, cutoff=0.6):
            yield "adapters", f"there is no table [adapters.{name}]; did you mean {close!r}?"
    if "*" in entry.adapters and entry.kind not in ("loader", "spec"):
        yield "adapters", 'only the kinds "loader" and "spec" may name every adapter with "*"'
    if entry.emulated not in (True, False, "any"):
        yield "emulated", f'emulated cannot be {entry.emulated!r}; write true, false or "any"'
    shared = entry.kind == "loader" or (entry.kind == "spec" and "*" in entry.adapters)
    if entry.emulated == "any" and not shared:
        yield "emulated", 'emulated = "any" is for the kind "loader": a stand-in says nothing of hardware'
    for term in entry.releases:
        if not patterns.is_valid_release(term):
            yield (
                "releases",
                f'{term!r} is neither a release nor a range such as "<2026.0" or ">=2025.2,<2026.1"',
            )
