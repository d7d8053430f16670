"""The contents of `results.json`. docs/results-json.md describes the format."""

from typing import Any, Literal

from msgspec import Struct

FORMAT = 1

Status = Literal["passed", "failed", "crashed", "timed_out", "unsupported", "skipped", "not_run"]
Level = Literal["must", "should"]
Stability = Literal["steady", "flaky", "order_dependent"]

#: One step of a recorded case; docs/trace.md describes the forms.
Step = dict[str, Any]


class Failure(Struct, omit_defaults=True):
    """One check that did not hold, or the crash or hang that ended a case."""

    #: The same words on every machine: names and result codes, never addresses or a device's values.
    symptom: str
    #: Expected against observed.
    detail: str = ""
    level: Level = "must"
    #: The file and line of the check.
    where: str = ""
    #: The id of the entry of `adapters.toml` that accepts it. Set by the gate.
    deviation: str | None = None


class Statement(Struct, omit_defaults=True):
    """Something that the spec says."""

    #: `function/kind/...` for the header, `prose/...` for upstream's prose documents.
    key: str
    text: str
    kind: str = ""


class Case(Struct, omit_defaults=True):
    id: str
    backend: str
    #: The slug of a `Device`.
    device: str
    #: The functions that it checks, not its set-up.
    entry_points: list[str]
    layers: list[str]
    emulated: bool
    message: str
    status: Status
    #: Whether the gate accepts the status. Set by the gate.
    expected: bool
    failures: list[Failure] = []
    statements: list[Statement] = []
    experimental: bool = False
    #: The validation layer answered for a device that lacks the feature.
    layer_only: bool = False
    #: For `unsupported`: the device query or the entry point that is missing.
    feature: str | None = None
    #: Every function that was really called, with the results that it gave.
    called: dict[str, list[str]] = {}
    duration: float = 0.0
    #: What the libraries printed. Kept, like `trace`, for cases that failed, crashed or timed out.
    output: str = ""
    trace: list[Step] = []
    #: What retrying an unexpected failure showed.
    stability: Stability | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.id, self.device

    @property
    def area(self) -> str:
        """The folder under `conformance/`; `process` for a mishap outside any test."""
        parts = self.id.partition("::")[0].split("/")
        return parts[1] if len(parts) > 2 else "process"


class Device(Struct, omit_defaults=True):
    """A column of the matrix."""

    slug: str
    #: The name of the adapter's table in `adapters.toml`, such as `level_zero_v2`.
    adapter: str
    backend: str
    name: str
    platform: str
    #: The driver's version.
    driver: str
    #: The id of a `Runtime`.
    runtime: str
    emulated: bool = False
    #: The capability queries that it answers with a true value, without `UR_DEVICE_INFO_`.
    features: list[str] = []
    #: What selects this adapter, beside the runtime's environment.
    environment: dict[str, str] = {}


class Runtime(Struct, omit_defaults=True):
    """One UR installation. The API version does not tell releases apart, so the header does."""

    #: The first 12 hex digits of the SHA-256 of the header.
    id: str
    #: The release with this header, such as `2026.2.1`; empty for any other build.
    release: str
    api_version: str
    loader: str
    header: str
    #: UR's and the drivers' variables, as they were for the run.
    environment: dict[str, str] = {}
    #: All that the header says, for the coverage ledger.
    statements: list[Statement] = []
    #: The result codes that the header lists for each function.
    codes: dict[str, list[str]] = {}


class Absence(Struct):
    """An adapter that was looked for and not found."""

    adapter: str
    reason: str
    remedy: str
    #: It was asked for with `--backend`.
    requested: bool = False


class Results(Struct):
    format: int
    cases: list[Case]
    devices: list[Device] = []
    runtimes: list[Runtime] = []
    absent: list[Absence] = []
    #: False if the run was interrupted or ended early.
    complete: bool = True
    #: True if arguments narrowed the run to some of the cases.
    partial: bool = False
    #: The shards that these results hold, as `I/N`; empty for an unsharded run.
    shards: list[str] = []
    #: ISO 8601, UTC.
    started: str = ""
    duration: float = 0.0
    urcts_version: str = ""
    #: Data that traces refer to: base64 of zlib, by digest.
    blobs: dict[str, str] = {}
