"""Finds the run's devices through child processes."""

import os
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from urcts.errors import NoRuntimeError
from urcts.results.columns import LOADER, UNDISCOVERED
from urcts.results.expectations import Adapter, Expectations
from urcts.results.model import Absence, Case, Device, Runtime, Statement
from urcts.runner import evidence, processes
from urcts.runner.absence import why_no_device, why_not_loaded
from urcts.runner.plan import Outcome, Target
from urcts.runtime.binding import read_header
from urcts.runtime.discovery import FoundAdapter, Manifest, Request
from urcts.runtime.locate import Installation, recorded_environment
from urcts.runtime.recorder import read_journal
from urcts.runtime.releases import RELEASES

#: A driver with this in its device's name is one of the stand-ins of tests/.
STAND_IN = "urcts stand-in"
_SHORTEST_WAIT = 10.0


def describe_runtime(installation: Installation) -> Runtime:
    spec, _ = read_header(installation.header)
    return Runtime(
        id=spec.digest[:12],
        release=RELEASES.get(spec.digest[:12], ""),
        api_version=spec.api_version,
        loader=installation.loader,
        header=installation.header,
        environment=recorded_environment(installation),
        statements=[
            Statement(s.key, s.text, s.kind) for name in spec.functions for s in spec.statements(name)
        ],
        codes={name: function.codes for name, function in spec.functions.items()},
    )


@dataclass
class _Probe:
    """What one discovery process found."""

    manifest: Manifest | None
    log: str
    folder: Path
    #: None if it hung.
    exit_status: int | None


@dataclass
class Survey:
    installation: Installation
    expectations: Expectations
    folder: Path
    timeout: float
    #: The backends that were asked for; all if empty.
    backends: list[str] = field(default_factory=list)
    emulated: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.runtime = describe_runtime(self.installation)
        self.targets: list[Target] = []
        self.absent: list[Absence] = []
        self.layers: list[str] = []
        #: Discovery's own failures, and the columns that hold them.
        self.mishaps: list[Outcome] = []
        self.broken: list[Device] = []
        self._seen: dict[str, str] = {}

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
        self._explain_absences(tables, whole.log)

    def _probe(self, backends: list[str], environment: dict[str, str]) -> _Probe:
        folder = Path(tempfile.mkdtemp(prefix="discovery-", dir=self.folder))
        (folder / "request.json").write_bytes(msgspec.json.encode(Request(self.installation, backends)))
        logging = (
            {} if "UR_LOG_LOADER" in os.environ else {"UR_LOG_LOADER": "level:info;flush:info;output:stderr"}
        )
        variables = {**self.installation.environment, **logging, **environment}
        arguments = ["-m", "urcts.runtime.discovery", str(folder)]
        with (
            (folder / "output").open("wb") as log,
            processes.python(arguments, variables, stdout=log, stderr=log, cwd=folder) as child,
        ):
            try:
                status = child.wait(max(self.timeout, _SHORTEST_WAIT))
            except subprocess.TimeoutExpired:
                status = None
        file = folder / "manifest.json"
        manifest = msgspec.json.decode(file.read_bytes(), type=Manifest) if file.is_file() else None
        if manifest and manifest.error:
            raise NoRuntimeError(manifest.error)
        return _Probe(manifest, evidence.read_output(folder / "output"), folder, status)

    def _isolate(self, backends: list[str], whole: _Probe) -> None:
        """Discovery died. Load one backend at a time, so that the sound ones still run."""
        steps = read_journal(whole.folder / "journal")
        if not any(step["op"] == "call" for step in steps):
            symptom = evidence.death(steps, whole.exit_status, "while loading")[1]["symptom"]
            raise NoRuntimeError(f"{self.installation.loader}: {symptom}. {whole.log[-300:]}")
        for backend in backends:
            environment = {"ONEAPI_DEVICE_SELECTOR": f"{backend}:*"}
            probe = self._probe([backend], environment)
            if probe.manifest:
                self._admit(probe, environment)
            else:
                self._record_death(probe, self._placeholder(backend, backend))
                if probe.exit_status is None and evidence.called(steps).keys() <= _BEFORE_ADAPTERS:
                    break  # the loader itself hangs, and would for every backend
        if not self.mishaps:  # each is sound alone, and they die together
            self._record_death(whole, self._placeholder(LOADER, LOADER))

    def _find_other_versions(self, tables: dict[str, Adapter]) -> None:
        """A loader offers one version of a backend at a time; a table's environment selects the other."""
        present = {target.device.backend: target.device.environment for target in self.targets}
        for name, table in tables.items():
            chosen_by_user = table.environment.keys() & os.environ.keys()
            if name in self._seen or table.backend not in present or not table.environment or chosen_by_user:
                continue
            environment = {**present[table.backend], **table.environment}
            probe = self._probe([table.backend], environment)
            if probe.manifest:
                self._admit(probe, environment)
            else:
                self._record_death(probe, self._placeholder(name, table.backend))

    def _table(self, adapter: FoundAdapter) -> tuple[str, Adapter]:
        for name, table in self.expectations.adapters.items():
            if table.backend == adapter.backend and table.version in (None, adapter.version):
                return name, table
        return adapter.backend, Adapter(adapter.backend)

    def _admit(self, probe: _Probe, environment: dict[str, str]) -> None:
        assert probe.manifest
        self.layers = probe.manifest.layers
        for adapter in probe.manifest.adapters:
            name, table = self._table(adapter)
            if name in self._seen:
                continue
            targets = self._targets(name, table, adapter, environment)
            self.targets += targets
            self._seen[name] = "" if targets else why_no_device(adapter)
            if adapter.error:
                self._record_error(probe, self._placeholder(name, adapter.backend), adapter.error)
            elif probe.exit_status != 0 and targets:
                self._record_death(probe, targets[0].device)

    def _targets(
        self, name: str, table: Adapter, adapter: FoundAdapter, environment: dict[str, str]
    ) -> list[Target]:
        stems = [f"{name}-{_slug(found.name)}" for found in adapter.devices]
        ordinals: Counter[str] = Counter()
        targets = []
        for stem, found in zip(stems, adapter.devices, strict=True):
            slug = f"{stem}-{ordinals[stem]}" if stems.count(stem) > 1 else stem
            ordinals[stem] += 1
            emulated = STAND_IN in found.name or adapter.backend in self.emulated
            device = Device(
                slug, name, adapter.backend, found.name, found.platform, found.driver, self.runtime.id,
                emulated, found.features, environment,
            )  # fmt: skip
            if found.selected:
                targets.append(
                    Target(device, adapter.version, found.platform_index, found.index, table.single_platform)
                )
        return targets

    def _placeholder(self, adapter: str, backend: str) -> Device:
        self._seen[adapter] = ""
        device = Device(
            adapter + UNDISCOVERED, adapter, backend, "no device was reached", "", "", self.runtime.id
        )
        self.broken.append(device)
        return device

    def _record_death(self, probe: _Probe, device: Device) -> None:
        steps = read_journal(probe.folder / "journal")
        status, failure = evidence.death(
            steps, probe.exit_status, "at exit" if probe.manifest else "between calls"
        )
        self.mishaps.append(
            evidence.with_evidence(
                process_case("discovery", device, []), status, [*steps, failure], probe.log
            )
        )

    def _record_error(self, probe: _Probe, device: Device, error: str) -> None:
        failure = {
            "op": "failure",
            "symptom": error,
            "detail": "",
            "level": "must",
            "where": "",
            "check": None,
        }
        steps = [*read_journal(probe.folder / "journal"), failure]
        self.mishaps.append(
            evidence.with_evidence(process_case("discovery", device, []), "failed", steps, probe.log)
        )

    def _explain_absences(self, tables: dict[str, Adapter], log: str) -> None:
        reached = {target.device.backend for target in self.targets} | {
            device.backend for device in self.broken
        }
        unlisted = {b: Adapter(b) for b in self.backends if all(t.backend != b for t in tables.values())}
        for name, table in {**tables, **unlisted}.items():
            if self._seen.get(name) == "":
                continue
            reason = self._seen.get(name) or why_not_loaded(name, table, log, Path(self.installation.loader))
            requested = table.backend in self.backends and table.backend not in reached
            self.absent.append(Absence(name, reason, table.remedy, requested))


_BEFORE_ADAPTERS = {"urLoaderConfigCreate", "urLoaderConfigGetInfo"}


def process_case(phase: str, device: Device, layers: list[str]) -> Case:
    """A case for a mishap that belongs to no test."""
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


def _slug(name: str) -> str:
    plain = re.sub(r"\((?:r|tm)\)|@.*", "", name.lower())
    return re.sub(r"[^a-z0-9]+", "-", plain)[:48].strip("-") or "device"
