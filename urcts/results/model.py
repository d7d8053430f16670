"""The contents of `results.json`. docs/results-json.md describes the format."""

from typing import Any, Literal

from msgspec import Struct

FORMAT = 1
#: A driver with this in its device's name is one of the suite's stand-ins.
STAND_IN = "urcts stand-in"
DEFAULT_MODE = "default"
DEFAULT_SYSTEM = "linux"
#: In the ids of the cases that exist only over a driver whose calls can be made to fail.
FAILING_DRIVER = "/test_failing_driver.py"
#: Starts the symptom of a test that does not fit the header, which is no fault of an adapter.
OUT_OF_DATE = "the test does not fit the header: "
#: Starts the line of a failure's detail that says what the pattern of wrong bytes means.
MEANING = "pattern: "

Status = Literal["passed", "failed", "crashed", "timed_out", "unsupported", "skipped", "not_run"]
Level = Literal["must", "should"]
Stability = Literal["steady", "flaky", "order_dependent"]

#: One step of a recorded case; docs/results-json.md describes the forms.
Step = dict[str, Any]


class Frame(Struct, omit_defaults=True, frozen=True):
    """One frame of a native stack. What the symbols do not say is empty."""

    #: The file name of the library, without its folder.
    library: str = ""
    function: str = ""
    file: str = ""
    line: int = 0

    @property
    def text(self) -> str:
        place = f" at {self.file}:{self.line}" if self.file else ""
        return f"{self.function or '??'}{place}" + (f" ({self.library})" if self.library else "")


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
    #: That entry has not been confirmed on such a device. Set by the gate.
    inferred: bool = False
    #: For a leak, how much each iteration of the loop loses: `bytes` or `count`.
    size: dict[str, float] = {}
    #: In a case that tries many settings, the values that it needs. Empty if it shows in the plain one.
    when: dict[str, str] | None = None
    #: In such a case, that this one is a crash or a hang. Any other case dies only of its last failure.
    status: Status | None = None
    #: For a crash, a hang or a sanitizer's report: the native stack, from the innermost frame to the UR call.
    stack: list[Frame] = []
    #: Why the spec is unclear on this check, as its test says. It then stays out of the verdict.
    #: Empty if the spec is clear, and None if no test was asked.
    unclear: str | None = None

    @property
    def is_the_suites(self) -> bool:
        """A test could not do its work, which says nothing certain of the runtime."""
        return self.symptom.startswith(("the test ", "the case is gone")) or self.symptom.endswith(
            (" cannot be collected", " skips itself")
        )

    @property
    def is_a_sanitizers(self) -> bool:
        return self.symptom.partition(": ")[0].endswith("Sanitizer")

    @property
    def text(self) -> str:
        """The symptom, with the values that it needs."""
        values = ", ".join(f"{name}={value}" for name, value in sorted((self.when or {}).items()))
        return f"{self.symptom}, when {values}" if values else self.symptom

    @property
    def meaning(self) -> str:
        """What the pattern of wrong bytes means, if the detail says so."""
        return f"\n{self.detail}".partition(f"\n{MEANING}")[2].partition("\n")[0]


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
    #: What else the adapter went without, as the spec permits: further features, refusals, calls that block.
    lacks: list[str] = []
    #: Why some of its checks could not be made. Such a case is never `passed`.
    unchecked: list[str] = []
    #: The slugs of the other devices that it used.
    peers: list[str] = []
    #: Every function that was really called, with the results that it gave.
    called: dict[str, list[str]] = {}
    #: The fields of structs that it set in successful calls of its entry points, by their statements' keys.
    fields: list[str] = []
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
        """The folder under `conformance/`, `own` for a user's test, or `process` for a failure in no test."""
        parts = self.id.partition("::")[0].split("/")
        if len(parts) > 2 and parts[0] == "conformance":
            return parts[1]
        return "own" if parts[-1].endswith(".py") else "process"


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
    #: The layers of its behaviour tests, and of its argument checks.
    layers: list[list[str]] = []
    #: The user chose to run without the backend's own API and compiler.
    without_oracle: bool = False
    #: The user chose to run every triple of values, and the cases that take longest.
    thorough: bool = False
    #: The name of a set of variables in the adapter's table.
    mode: str = DEFAULT_MODE
    #: The operating system that the runtime was built for.
    system: str = DEFAULT_SYSTEM
    #: What stood in for that system, such as `wine`.
    under: str = ""

    @property
    def host(self) -> str:
        """The narrowest name for where it ran."""
        return self.under or self.system


class Runtime(Struct, omit_defaults=True):
    """One build of UR. The API version does not tell releases apart, so the header does."""

    #: 12 hex digits of a digest of the loader, the adapters and the header.
    id: str
    #: The release with this header, such as `2026.2.1`; empty for any other build.
    release: str
    api_version: str
    loader: str
    header: str
    #: The first 12 hex digits of the SHA-256 of the header.
    header_id: str = ""
    #: What the user calls it.
    label: str = ""
    #: Of the checkout that it was built from.
    commit: str = ""
    #: The SHA-256 of the loader and of each adapter that was loaded, by path.
    libraries: dict[str, str] = {}
    #: For a static loader, the libraries that it needs.
    linked_with: list[str] = []
    #: Has the ICD loader that goes with a borrowed OpenCL driver.
    icd_loader_folder: str = ""
    #: Those that it was built with, by the names in their reports.
    sanitizers: list[str] = []
    #: The program that the cases ran under.
    wrapper: str = ""
    #: UR's and the drivers' variables, as they were for the run.
    environment: dict[str, str] = {}
    #: The names of variables that only look like those. Their values may be secret.
    other_variables: list[str] = []
    #: The entry points and queries that no supported release has.
    new_names: list[str] = []
    #: All that the header says, for the coverage ledger.
    statements: list[Statement] = []
    #: The result codes that the header lists for each function.
    codes: dict[str, list[str]] = {}

    @property
    def tools(self) -> list[str]:
        """What watched the cases, and so changed their heap and their timing."""
        return [*self.sanitizers, *filter(None, [self.wrapper])]

    @property
    def name(self) -> str:
        """Short, for a column's heading."""
        if self.commit:
            return self.label or f"commit {self.commit[:9]}{self.commit[40:]}"
        return self.label or self.release or f"build {self.id[:7]}"

    @property
    def description(self) -> str:
        """Tells any two builds apart."""
        commit = self.commit and f"commit {self.commit[:9]}{self.commit[40:]}"
        return ", ".join(filter(None, [self.label, self.release, commit, f"build {self.id}"]))


class Absence(Struct):
    """An adapter that was looked for and not found."""

    adapter: str
    reason: str
    remedy: str
    #: It was asked for with `--backend`.
    requested: bool = False
    #: Its library is there, and cannot be loaded.
    broken: bool = False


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
    #: For a selection, the other cases of the tests that it holds. None if that is not known.
    left_out: list[str] | None = None
    #: The shards that these results hold, as `I/N`; empty for an unsharded run.
    shards: list[str] = []
    #: ISO 8601, UTC.
    started: str = ""
    duration: float = 0.0
    urcts_version: str = ""
    #: Data that traces refer to: base64 of zlib, by digest.
    blobs: dict[str, str] = {}
