"""The contents of `adapters.toml`. docs/adapters-toml.md describes the format."""

import difflib
import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct

from urcts.cache import cached
from urcts.paths import EXPECTATIONS
from urcts.results import patterns
from urcts.results.columns import Column
from urcts.results.model import DEFAULT_MODE, STAND_IN, Case, Device, Runtime
from urcts.results.patterns import matches_any
from urcts.results.toml_source import Source

FORMAT = 1
NO_LAYER = "none"
ALL_MODES = "all"

#: The most cases that an entry for undefined behaviour may name.
FEW = 12

Kind = Literal["adapter", "loader", "driver", "system", "spec", "suite"]
FailingStatus = Literal["failed", "crashed", "timed_out"]


class Adapter(Struct):
    backend: str
    version: int | None = None
    environment: dict[str, str] = {}
    remedy: str = ""
    single_platform: bool = False
    #: Patterns over device queries and entry points that may not be `unsupported`.
    requires: list[str] = []
    #: Patterns over what else it may not go without on any device, though the spec would let it.
    keeps: list[str] = []
    #: The releases that `keeps` speaks of; all if empty.
    keeps_in: list[str] = []
    #: The variables of each mode, by its name.
    modes: dict[str, dict[str, str]] = {}


class Scope(Struct, kw_only=True, omit_defaults=True):
    """Some devices with some runtimes. An empty list sets no limit."""

    adapters: list[str] = []
    platforms: list[str] = []
    drivers: list[str] = []
    devices: list[str] = []
    releases: list[str] = []
    modes: list[str] = []
    systems: list[Literal["linux", "windows", "wine"]] = []
    emulated: bool | str = False

    def applies_to(self, device: Device, runtime: Runtime | None) -> bool:
        return (
            (not self.adapters or device.adapter in self.adapters or "*" in self.adapters)
            and self.emulated in ("any", device.emulated)
            and (not self.modes or device.mode in self.modes)
            and (not self.systems or device.system in self.systems or device.under in self.systems)
            and (not self.platforms or matches_any(self.platforms, device.platform))
            and (not self.devices or matches_any(self.devices, device.slug))
            and (not self.drivers or any(patterns.matches_driver(t, device.driver) for t in self.drivers))
            and (not self.releases or any(patterns.matches_release(t, runtime) for t in self.releases))
        )

    def describes_mode(self, device: Device) -> bool:
        """What names no mode was seen in the default one. In another, the adapter may take another path."""
        return device.mode in (self.modes or [DEFAULT_MODE])


class Profile(Scope, kw_only=True):
    """Devices that the file describes exactly."""

    #: Patterns over all that they are known to go without.
    lacks: list[str] = []
    #: Beside what their adapter requires.
    requires: list[str] = []


class Exemption(Scope, kw_only=True):
    """Where an entry is known not to show: at all, or in these cases."""

    emulated: bool | str = "any"
    cases: list[str] = []


def place_of(device: Device) -> tuple[str, str]:
    """What `seen_on` calls a device: without and with its driver's version."""
    place = device.platform
    if device.emulated:
        place = "stand-in" if STAND_IN in device.name else f"{place} (emulated)"
    return place, f"{place} / {device.driver}"


class Deviation(Scope, kw_only=True):
    """One root cause."""

    id: str
    adapters: list[str]
    kind: Kind
    title: str
    spec: str = ""
    reason: str = ""
    #: The commit in which upstream chose this behaviour, and what should change.
    intended: str = ""
    link: str = ""
    cases: list[str]
    #: Cases that show it only now and then.
    also_in: list[str] = []
    symptoms: list[str]
    status: list[FailingStatus] = []
    layers: list[str] = []
    when: list[dict[str, str]] = []
    seen_on: list[str] = []
    not_on: list[Exemption] = []
    at_most: dict[Literal["bytes", "count"], float] = {}
    may_pass: str = ""
    undefined: str = ""
    untriaged: bool = False

    def __post_init__(self) -> None:
        self.status = self.status or ["failed"]

    @property
    def varies(self) -> bool:
        return bool(self.may_pass or self.undefined)

    @property
    def accepted_cases(self) -> list[str]:
        return [*self.cases, *self.also_in]

    def varies_in(self, case_id: str) -> bool:
        return self.varies or (matches_any(self.also_in, case_id) and not matches_any(self.cases, case_id))

    def is_due_with(self, runtime: Runtime | None) -> bool:
        """What only a sanitizer reports needs that one. Any tool may hide or change the rest."""
        tools = runtime.tools if runtime else []
        reporters = {symptom.partition(":")[0].replace("LeakSan", "AddressSan") for symptom in self.symptoms}
        return reporters <= set(tools) if all(name.endswith("Sanitizer") for name in reporters) else not tools

    def applies_to(self, device: Device, runtime: Runtime | None) -> bool:
        return Scope.applies_to(self, device, runtime) and not any(
            not each.cases and each.applies_to(device, runtime) for each in self.not_on
        )

    def is_confirmed(self, device: Device) -> bool:
        """Elsewhere it is inferred: it accepts its failures, and is not missed."""
        return not self.seen_on or any(matches_any(self.seen_on, name) for name in place_of(device))

    def applies_to_case(self, case: Case, column: Column) -> bool:
        return (
            self.applies_to_layers(case)
            and self.applies_to(column.device, column.runtime)
            and not any(
                matches_any(each.cases, case.id) and each.applies_to(column.device, column.runtime)
                for each in self.not_on
            )
        )

    def settings_on(self, device: Device) -> list[dict[str, str]]:
        """The tables of `when` that hold in the device's mode, each without that key."""
        return [
            {name: value for name, value in each.items() if name != "mode"}
            for each in self.when
            if each.get("mode", device.mode) == device.mode
        ]

    def applies_when(self, setting: dict[str, str] | None, device: Device) -> bool:
        """`when` limits it only in the cases that try many settings."""
        if setting is None or not self.when:
            return True
        return any(each.items() <= setting.items() for each in self.settings_on(device))

    def applies_to_layers(self, case: Case) -> bool:
        return not self.layers or any(matches_any(self.layers, name) for name in case.layers or [NO_LAYER])


@dataclass
class Expectations:
    adapters: dict[str, Adapter] = field(default_factory=dict)
    deviations: list[Deviation] = field(default_factory=list)
    profiles: dict[str, Profile] = field(default_factory=dict)
    #: The files as they were read.
    sources: list[Source] = field(default_factory=list, repr=False, compare=False)
    #: By an entry's id, the file that it comes from.
    files: dict[str, Path] = field(default_factory=dict, repr=False, compare=False)
    allows_untriaged: bool = True

    def __post_init__(self) -> None:
        self._by_symptom: dict[str, list[Deviation]] = {}
        self._by_test: dict[tuple[str, str], list[tuple[Deviation, set[str], list[str]]]] = {}

    def file_of(self, entry: Deviation) -> str:
        """A name that tells it from the other files."""
        path = self.files.get(entry.id, EXPECTATIONS)
        return str(path) if len(self.sources) > 1 else path.name

    def profile_of(self, device: Device, runtime: Runtime | None) -> str | None:
        """A profile describes its adapter in the modes that it names, with no other switch."""
        name = self.profile_by_default(device, runtime)
        return None if name and self.switches(name, device, runtime) else name

    def profile_by_default(self, device: Device, runtime: Runtime | None) -> str | None:
        names = [name for name, each in self.profiles.items() if each.applies_to(device, runtime)]
        return max(names, key=lambda name: self.profiles[name].describes_mode(device), default=None)

    def switches(self, profile: str, device: Device, runtime: Runtime | None) -> list[str]:
        """The mode, layers, variables and tools that made the adapter depart from the profile."""
        table = self.adapters.get(device.adapter)
        of_mode = table.modes.get(device.mode, {}) if table else {}
        word = "(L0|LEVEL_ZERO)" if device.backend == "level_zero" else re.escape(device.backend.upper())
        variables = [
            name
            for name, value in {**(runtime.environment if runtime else {}), **device.environment}.items()
            if re.match(f"(UR|SYCL_PI|SYCL_UR)_{word}_", name) and of_mode.get(name) != value
        ]
        mode = [] if self.profiles[profile].describes_mode(device) else [f"the mode {device.mode}"]
        tools = runtime.tools if runtime else []
        return [*mode, *(device.layers[0] if device.layers else []), *variables, *tools]

    def naming(self, case_id: str, symptom: str) -> Iterator[Deviation]:
        """The entries whose `cases` and `symptoms` match: first those that list fewer cases, then by id.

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
            entries = sorted(self.deviations, key=lambda entry: (len(entry.cases), entry.id))
            # Undefined behaviour comes last, as it explains only what nothing else does.
            worded = [entry for entry in entries if matches_any(entry.symptoms, symptom)]
            self._by_symptom[symptom] = worded + [e for e in entries if e.undefined and e not in worded]
        for entry in self._by_symptom[symptom]:
            named = entry.accepted_cases
            near = [p for p in named if p.startswith(test) or test.startswith(p.partition("*")[0])]
            if near:
                yield entry, set(near), [pattern for pattern in near if "*" in pattern]


def path_of(word: str) -> Path:
    """What an argument of `--expectations` names."""
    return EXPECTATIONS if word == "shipped" else Path(word)


def load(*paths: Path | str) -> Expectations:
    """With no path, the shipped ones."""
    known = Expectations()
    for path in paths or [EXPECTATIONS]:
        source = Source.read(Path(path))
        known = (
            _shipped(source) if source.path == EXPECTATIONS and not known.sources else parse(source, known)
        )
    return known


def _shipped(source: Source) -> Expectations:
    """Every run reads this large file, so it is cached by its text and the reader's."""
    reader = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
    key = b"".join([(source.encoding + source.text).encode(), *reader])
    known: Expectations = pickle.loads(
        cached("expectations", key, lambda: pickle.dumps(parse(source)), slot=bytes(source.path))
    )
    return known


def parse(source: Source, earlier: Expectations | None = None) -> Expectations:
    """The file on top of the earlier ones. A table or an entry takes the place of one of its name."""
    earlier = earlier or Expectations()
    document = source.parse()
    version = document.get("format")
    if type(version) is int and version > FORMAT:
        message = f"format {version} is newer than this urcts reads ({FORMAT}); upgrade urcts"
        raise source.error(("format",), message)
    source.check_keys((), document, ["format", "adapters", "profiles", "deviation"])
    if type(version) is not int or version != FORMAT:
        raise source.error(("format",), f"the file must start with `format = {FORMAT}`")
    tables, entries = document.get("adapters", {}), document.get("deviation", [])
    for key in ("adapters", "profiles"):
        if not isinstance(document.get(key, {}), dict):
            raise source.error((key,), f"write each {key[:-1]} as a table, [{key}.NAME]")
    if not isinstance(entries, list):
        raise source.error(("deviation",), "write each deviation as [[deviation]], with double brackets")

    adapters = {name: source.convert(("adapters", name), table, Adapter) for name, table in tables.items()}
    for name, adapter in adapters.items():
        for keys, message in _mistakes_of_table(name, adapter):
            raise source.error(("adapters", name, *keys), message)
    adapters, profiles = earlier.adapters | adapters, {}
    for name, table in document.get("profiles", {}).items():
        profiles[name] = source.convert(("profiles", name), table, Profile)
        for key, message in _mistakes_of_scope(profiles[name], adapters):
            raise source.error(("profiles", name, key), message)
    profiles |= {name: each for name, each in earlier.profiles.items() if name not in profiles}  # tried last
    deviations: dict[str, Deviation] = {}
    for position, table in enumerate(entries):
        entry = source.convert(("deviation", position), table, Deviation)
        if entry.id in deviations:
            raise source.error(("deviation", position, "id"), f"the id {entry.id!r} is used twice")
        for key, message in _mistakes(entry, adapters):
            raise source.error(("deviation", position, key), message)
        deviations[entry.id] = entry
    joined = {entry.id: entry for entry in earlier.deviations} | deviations
    files = earlier.files | dict.fromkeys(deviations, source.path)
    return Expectations(adapters, list(joined.values()), profiles, [*earlier.sources, source], files)


def _mistakes_of_table(name: str, adapter: Adapter) -> Iterator[tuple[tuple[str, ...], str]]:
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        yield (), "an adapter's name holds only letters, digits, '-', '_' and '.'"
    if not re.fullmatch(r"[a-z0-9_]+", adapter.backend):
        yield ("backend",), f"write the backend in lower case, as `--backend` takes it: {adapter.backend!r}"
    for mode, variables in adapter.modes.items():
        if not re.fullmatch(r"[a-z0-9_]{1,40}", mode) or mode == ALL_MODES:
            rule = f"holds up to 40 small letters, digits and '_', and is not {ALL_MODES!r}"
            yield ("modes", mode), f"a mode's name {rule}"
        for variable, value in variables.items():
            if not re.fullmatch(r"\w+", variable, re.ASCII) or "\0" in value:
                yield ("modes", mode), f"{variable!r} cannot be set as a variable"
    for term in adapter.keeps_in:
        if not patterns.is_valid_release(term):
            yield ("keeps_in",), f'{term!r} is neither a release nor a range such as ">=2026.2"'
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
    yield from _mistakes_of_scope(entry, adapters)
    for each in entry.not_on:
        yield from (("not_on", message) for _, message in _mistakes_of_scope(each, adapters))
    if "*" in entry.adapters and entry.kind not in ("loader", "spec", "suite"):
        yield "adapters", 'only the kinds "loader", "spec" and "suite" may name every adapter with "*"'
    if entry.emulated == "any" and not (entry.kind == "loader" or "*" in entry.adapters or entry.seen_on):
        yield "emulated", 'emulated = "any" needs seen_on, since a stand-in alone says nothing of hardware'
    if entry.undefined and (len(entry.cases) > FEW or any("*" in case for case in entry.cases)):
        yield "undefined", f"it accepts any failure, so name at most {FEW} cases, each without *"
    if entry.varies and entry.also_in:
        yield "also_in", "with may_pass or undefined no case has to show the bug, so list these under cases"


def _mistakes_of_scope(scope: Scope, adapters: dict[str, Adapter]) -> Iterator[tuple[str, str]]:
    for name in set(scope.adapters) - set(adapters):
        # Any other name is the backend of an adapter that has no table.
        for close in difflib.get_close_matches(name[:100].lower(), adapters, n=1, cutoff=0.6):
            yield "adapters", f"there is no table [adapters.{name}]; did you mean {close!r}?"
    tables = [table for name, table in adapters.items() if name in scope.adapters] or adapters.values()
    modes = sorted({DEFAULT_MODE, *(mode for table in tables for mode in table.modes)})
    for mode in sorted(set(scope.modes) - set(modes)):
        yield "modes", f"there is no mode {mode!r} for these adapters; choose from {', '.join(modes)}"
    if scope.emulated not in (True, False, "any"):
        yield "emulated", f'emulated cannot be {scope.emulated!r}; write true, false or "any"'
    for term in scope.releases:
        if not patterns.is_valid_release(term):
            yield (
                "releases",
                f'{term!r} is neither a release nor a range such as "<2026.0" or ">=2025.2,<2026.1"',
            )
