"""Finds the run's devices through child processes."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from msgspec.structs import replace

from urcts import system
from urcts.errors import NoRuntimeError
from urcts.results.columns import LOADER, UNDISCOVERED
from urcts.results.expectations import Adapter, Expectations
from urcts.results.model import DEFAULT_MODE, DEFAULT_SYSTEM, STAND_IN, Absence, Case, Device
from urcts.results.text import line
from urcts.runner import evidence, modes, visibility
from urcts.runner.absence import not_loaded, why_no_device
from urcts.runner.identity import describe_runtime, refuse_foreign
from urcts.runner.plan import Outcome, Target
from urcts.runner.probe import Probe, probe
from urcts.runtime import plug_ins, search_path
from urcts.runtime.discovery import FoundAdapter
from urcts.runtime.locate import Installation

#: Names what stands in for the operating system, if anything does. Whoever starts the run there sets it.
UNDER_VARIABLE = "URCTS_UNDER"


@dataclass
class Discovery:
    installation: Installation
    expectations: Expectations
    folder: Path
    timeout: float
    #: The backends that were asked for; all if empty.
    backends: list[str] = field(default_factory=list)
    emulated: list[str] = field(default_factory=list)
    choice: modes.Choice = field(default_factory=modes.Choice)
    label: str = ""

    def __post_init__(self) -> None:
        self.targets: list[Target] = []
        self.absent: list[Absence] = []
        self.layers: list[str] = []
        #: What the user should know of how the devices were reached.
        self.notes: list[str] = []
        #: Discovery's own failures, and the columns that hold them.
        self.process_outcomes: list[Outcome] = []
        self.broken: list[Device] = []
        self._seen: dict[str, str] = {}
        self._found: dict[str, int] = {}
        self._loaded: list[str] = []
        self._load_errors: dict[str, str] = {}

        whole = self._probe(self.backends, {})
        if whole.manifest and self._borrow_opencl_driver(whole):
            whole = self._probe(self.backends, {})
        tables = {
            n: t
            for n, t in self.expectations.adapters.items()
            if t.backend in self.backends or not self.backends
        }
        if whole.manifest:
            self._admit(whole, {})
        else:
            self._isolate(self.backends or list(dict.fromkeys(t.backend for t in tables.values())), whole)
        self._find_other_versions(tables)
        self._explain_absences(tables)
        self._keep_the_named()
        self._hide_other_gpus(whole.manifest.backends if whole.manifest else [])
        self._enter_modes()
        self.runtime = describe_runtime(self.installation, self._loaded, self.label)
        for device in [*(target.device for target in self.targets), *self.broken]:
            device.runtime, device.system, device.under = self.runtime.id, system.NAME, _under()

    def _probe(self, backends: list[str], environment: dict[str, str]) -> Probe:
        found = probe(self.installation, backends, environment, self.folder, self.timeout)
        if found.manifest:
            refuse_foreign(self.installation, found.manifest.libraries)
            self._loaded += found.manifest.libraries
        return found

    def _borrow_opencl_driver(self, whole: Probe) -> bool:
        """Give a runtime that has the OpenCL adapter and no driver for it the `intel` extra's."""
        variables = self.installation.environment
        wanted = "opencl" in (self.backends or ["opencl"]) and not plug_ins.selector_excludes("opencl")
        chosen = "OCL_ICD_FILENAMES" in variables or search_path.user_chose_opencl_drivers()
        if not wanted or chosen or whole.has_device("opencl"):
            return False
        borrowed = search_path.with_extras_driver(variables)
        if not borrowed or not self._probe(["opencl"], borrowed).has_device("opencl"):
            return False
        icd_loader = borrowed[system.LIBRARY_PATH].rpartition(os.pathsep)[2]
        self.installation = replace(self.installation, environment=borrowed, icd_loader_folder=icd_loader)
        driver = borrowed["OCL_ICD_FILENAMES"]
        self.notes.append(f"The system has no OpenCL device, so the `intel` extra's driver is used: {driver}")
        return True

    def _keep_the_named(self) -> None:
        slugs = [target.device.slug for target in self.targets]
        named = self.choice.devices
        for slug in named:
            if slug not in slugs:
                raise NoRuntimeError(
                    f"there is no device {line(slug)!r}; found: {', '.join(slugs) or 'none'}"
                )
        self.targets = [target for target in self.targets if target.device.slug in (named or slugs)]

    def _enter_modes(self) -> None:
        """Give each device a column for each mode that it is to run in."""
        found, self.targets = self.targets, []
        for name in dict.fromkeys(target.device.adapter for target in found):
            own = [target for target in found if target.device.adapter == name]
            table = self.expectations.adapters.get(name) or Adapter(name)
            for mode, variables in self.choice.modes_of(table, [target.device.slug for target in own]):
                taken = [each for each in own if self.choice.takes(modes.slug_in(each.device.slug, mode))]
                self.targets += self._in_mode(taken, table, mode, variables)
        entered = {device.mode for device in [*(target.device for target in self.targets), *self.broken]}
        slugs = [target.device.slug for target in self.targets]
        for mode in self.choice.named_modes if found else []:
            if mode not in entered:
                raise NoRuntimeError(f"no adapter that was found has the mode {mode}")
        for slug in self.choice.slugs:
            if not self.broken and slug not in [*slugs, *(modes.parts_of(each)[0] for each in slugs)]:
                raise NoRuntimeError(f"the adapter of {line(slug)} does not have that mode")

    def _in_mode(
        self, targets: list[Target], table: Adapter, mode: str, variables: dict[str, str]
    ) -> list[Target]:
        """The variables may change what a device claims, or kill its discovery, so it is asked again."""
        first = targets[0].device
        environment = {**first.environment, **variables}
        features = {(each.platform_index, each.device_index): each.device.features for each in targets}
        probed = None
        if variables:
            probed = self._probe([first.backend], environment)
            if not probed.manifest:
                self._record_death(probed, self._placeholder(first.adapter, first.backend, mode))
                return []
            adapters = [each for each in probed.manifest.adapters if self._table(each)[0] == first.adapter]
            there = {(d.platform_index, d.index): d.features for each in adapters for d in each.devices}
            if not features.keys() <= there.keys():
                broken = self._placeholder(first.adapter, first.backend, mode)
                self._record_error(probed, broken, f"a device is gone in the mode {mode}")
                return []
            features = there
        entered = [
            replace(
                each,
                device=replace(
                    each.device,
                    slug=modes.slug_in(each.device.slug, mode),
                    mode=modes.set_by_user(table) if mode == DEFAULT_MODE else mode,
                    environment=environment,
                    features=features[each.platform_index, each.device_index],
                ),
            )
            for each in targets
        ]
        if probed and probed.death:
            self._record_death(probed, entered[0].device)
        return entered

    def _hide_other_gpus(self, present: list[str]) -> None:
        """Another backend may reach the same card, so a variable is set only if no target is lost by it."""
        for backend, variables in visibility.hidings(self.targets, present, self._found):
            moved = [replace(target, device=replace(target.device)) for target in self.targets]
            for index, target in enumerate(each for each in moved if each.device.backend == backend):
                target.device_index = index
            for target in moved:
                target.device.environment = {**target.device.environment, **variables}
            if all(map(self._still_has, _by_environment(moved))):
                self.targets = moved

    def _still_has(self, targets: list[Target]) -> bool:
        backends = list({target.device.backend for target in targets})
        manifest = self._probe(backends, targets[0].device.environment).manifest
        there = {
            (adapter.backend, found.platform_index, found.index, found.name)
            for adapter in (manifest.adapters if manifest else [])
            for found in adapter.devices
        }
        return all(
            (t.device.backend, t.platform_index, t.device_index, t.device.name) in there for t in targets
        )

    def _isolate(self, backends: list[str], whole: Probe) -> None:
        """Discovery died. Load one backend at a time, so that the sound ones still run."""
        if whole.death and not any(step["op"] == "call" for step in whole.steps):
            symptom = whole.death.failure["symptom"]
            raise NoRuntimeError(f"{self.installation.loader}: {symptom}. {whole.log[-300:]}")
        for backend in filterfalse(plug_ins.selector_excludes, backends):
            environment = {"ONEAPI_DEVICE_SELECTOR": plug_ins.selector_within(backend)}
            probed = self._probe([backend], environment)
            if probed.manifest:
                self._admit(probed, environment)
            else:
                self._record_death(probed, self._placeholder(backend, backend))
                hung = probed.death and probed.death.status == "timed_out"
                if hung and evidence.called(whole.steps).keys() <= _BEFORE_ADAPTERS:
                    break  # the loader itself hangs, and would for every backend
        if not self.process_outcomes:  # each is sound alone, and they die together
            self._record_death(whole, self._placeholder(LOADER, LOADER))

    def _find_other_versions(self, tables: dict[str, Adapter]) -> None:
        """A loader offers one version of a backend at a time; a table's environment selects the other."""
        present = {target.device.backend: target.device.environment for target in self.targets}
        for name, table in tables.items():
            chosen_by_user = table.environment.keys() & os.environ.keys()
            if name in self._seen or table.backend not in present or not table.environment or chosen_by_user:
                continue
            environment = {**present[table.backend], **table.environment}
            probed = self._probe([table.backend], environment)
            if probed.manifest:
                self._admit(probed, environment)
            else:
                self._record_death(probed, self._placeholder(name, table.backend))

    def _table(self, adapter: FoundAdapter) -> tuple[str, Adapter]:
        for name, table in self.expectations.adapters.items():
            if table.backend == adapter.backend and table.version in (None, adapter.version):
                return name, table
        return adapter.backend, Adapter(adapter.backend)

    def _admit(self, probed: Probe, environment: dict[str, str]) -> None:
        assert probed.manifest
        self.layers = probed.manifest.layers
        self._load_errors |= probed.manifest.load_errors
        for adapter in probed.manifest.adapters:
            name, table = self._table(adapter)
            if name in self._seen:
                continue
            targets = self._targets(name, table, adapter, environment)
            self.targets += targets
            self._found[adapter.backend] = len(adapter.devices)
            self._seen[name] = "" if targets else why_no_device(adapter)
            if adapter.error:
                self._record_error(probed, self._placeholder(name, adapter.backend), adapter.error)
            elif probed.death and targets:
                self._record_death(probed, targets[0].device)

    def _targets(
        self, name: str, table: Adapter, adapter: FoundAdapter, environment: dict[str, str]
    ) -> list[Target]:
        stems = [_on_this_host(f"{name}-{_slug(found.name)}") for found in adapter.devices]
        ordinals: Counter[str] = Counter()
        targets = []
        for stem, found in zip(stems, adapter.devices, strict=True):
            slug = f"{stem}-{ordinals[stem]}" if stems.count(stem) > 1 else stem
            ordinals[stem] += 1
            emulated = STAND_IN in found.name or adapter.backend in self.emulated
            device = Device(
                slug, name, adapter.backend, found.name, found.platform, found.driver, "",
                emulated, found.features, environment,
            )  # fmt: skip
            if found.selected:
                place = adapter.version, found.platform_index, found.index
                targets.append(Target(device, *place, table.single_platform, found.is_cpu, found.free_memory))
        return targets

    def _placeholder(self, adapter: str, backend: str, mode: str = DEFAULT_MODE) -> Device:
        self._seen[adapter] = ""
        slug = modes.slug_in(_on_this_host(adapter), mode) + UNDISCOVERED
        device = Device(slug, adapter, backend, "no device was reached", "", "", "", mode=mode)
        self.broken.append(device)
        return device

    def _record_death(self, probed: Probe, device: Device) -> None:
        assert probed.death
        case = process_case("discovery", device, [])
        self.process_outcomes.append(
            evidence.with_evidence(case, probed.death.status, probed.steps, probed.log)
        )

    def _record_error(self, probed: Probe, device: Device, error: str) -> None:
        steps = [*probed.steps, evidence.failure(error)]
        self.process_outcomes.append(
            evidence.with_evidence(process_case("discovery", device, []), "failed", steps, probed.log)
        )

    def _explain_absences(self, tables: dict[str, Adapter]) -> None:
        reached = {device.backend for device in [*(each.device for each in self.targets), *self.broken]}
        listed = {*tables, *(table.backend for table in tables.values())}
        unlisted = {
            name: Adapter(name) for name in [*self.backends, *self._load_errors] if name not in listed
        }
        for name, table in {**tables, **unlisted}.items():
            error = self._load_errors.get(name, "")
            absence = not_loaded(name, table.backend, table.remedy, error, self.installation)
            # Where the meant library fails, the loader takes another of that name without a word.
            if self._seen.get(name) == "" and not absence.broken:
                continue
            absence.reason = self._seen.get(name) or absence.reason
            absence.requested = table.backend in self.backends and table.backend not in reached
            self.absent.append(absence)


def _by_environment(targets: list[Target]) -> list[list[Target]]:
    groups: dict[str, list[Target]] = {}
    for target in targets:
        groups.setdefault(str(target.device.environment), []).append(target)
    return list(groups.values())


_BEFORE_ADAPTERS = {"urLoaderConfigCreate", "urLoaderConfigGetInfo"}


def process_case(phase: str, device: Device, layers: list[str]) -> Case:
    """A case for a failure that belongs to no test."""
    return Case(
        f"process::{phase}[{device.backend}]",
        device.backend,
        device.slug,
        [],
        layers,
        device.emulated,
        "",
        "not_run",
        False,
    )


def _under() -> str:
    return _slug(name) if (name := os.environ.get(UNDER_VARIABLE)) else ""


def _on_this_host(slug: str) -> str:
    """One device on two systems is two columns."""
    host = _under() or system.NAME
    return slug if host == DEFAULT_SYSTEM else f"{slug}-{host}"


def _slug(name: str) -> str:
    plain = re.sub(r"\((?:r|tm)\)|@.*", "", name.lower())
    return re.sub(r"[^a-z0-9]+", "-", plain)[:48].strip("-") or "device"
