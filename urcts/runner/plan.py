"""What the runner tells a pytest session, and the files through which the session answers."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

import msgspec
from msgspec import Struct, field

from urcts import system
from urcts.errors import NoRuntimeError, UrctsError, UsageError
from urcts.paths import write_atomically
from urcts.results.columns import shard_of
from urcts.results.model import Case, Device, Runtime
from urcts.results.patterns import matches_any
from urcts.runtime.locate import Installation

#: Names the file that holds a session's `Plan`.
PLAN_VARIABLE = "URCTS_PLAN"
VALIDATION_LAYERS = ["UR_LAYER_PARAMETER_VALIDATION", "UR_LAYER_BOUNDS_CHECKING"]
DEFAULT_TIMEOUT = 60.0
DEFAULT_MAX_CRASHES = 20
WRAPPER_SLOWNESS = 10
_OBSTACLE_SIZE = 4096


def validates(layers: list[str]) -> bool:
    return bool({"UR_LAYER_PARAMETER_VALIDATION", "UR_LAYER_FULL_VALIDATION"} & set(layers))


class Target(Struct):
    """A device, and how a worker finds it again."""

    device: Device
    adapter_version: int
    platform_index: int
    device_index: int
    #: `adapters.toml` requires one platform with all devices.
    single_platform: bool = False
    is_cpu: bool = False
    #: Bytes, when discovery asked.
    free_memory: int | None = None


class Selection(Struct):
    entry_points: list[str] = []
    #: Case ids, or patterns with `*`.
    cases: list[str] = []
    #: Which of how many, from 1.
    shard: tuple[int, int] | None = None
    shuffle: int | None = None
    #: Exactly these (id, device) pairs, in this order.
    sequence: list[tuple[str, str]] = []

    def sieve(self) -> Callable[[str, Collection[str | None]], bool]:
        """Tells from a case's id and entry points whether it is selected."""
        exact, wanted = set(self.cases), set(self.entry_points)
        wild = [case for case in exact if "*" in case]

        def keeps(case_id: str, entry_points: Collection[str | None]) -> bool:
            named = any(
                name in exact or matches_any(wild, name) for name in (case_id, case_id.partition("[")[0])
            )
            return (
                (named or not exact)
                and not (wanted and wanted.isdisjoint(entry_points))
                and (not self.shard or shard_of(case_id, self.shard[1]) == self.shard[0])
            )

        return keeps


class Tools(Struct):
    """How the user watches the processes that run cases."""

    #: The command that each is started under.
    wrapper: list[str] = []
    #: What they print is shown as it comes.
    shows_output: bool = False
    #: The folder that gets their core files.
    cores: str = ""
    #: The folder that gets a copy of each request, for `urcts debug` to repeat.
    requests: str = ""
    #: The user wants to debug a hang, so any call that stands still for some seconds is taken for it.
    awaits_hang: bool = False
    #: The user's, in which paths have their meaning.
    folder: str = field(default_factory=os.getcwd)

    @property
    def slowness(self) -> float:
        """By this the suite's patience is multiplied."""
        return WRAPPER_SLOWNESS if self.wrapper else 1


class Plan(Struct):
    """One pytest session."""

    installation: Installation
    runtime: Runtime
    targets: list[Target]
    #: For behaviour tests.
    layers: list[str]
    #: For the tests marked `validation`.
    validation_layers: list[str]
    selection: Selection
    #: The file that has them, pickled.
    expectations: str
    #: The session's own scratch folder.
    folder: str = ""
    timeout: float = DEFAULT_TIMEOUT
    max_crashes: int = DEFAULT_MAX_CRASHES
    #: Unless pytest's `-n` says otherwise.
    workers: int = 1
    #: False for a driver that compiles and answers queries, and runs no command.
    executes: bool = True
    tools: Tools = field(default_factory=Tools)

    def write(self, folder: Path) -> dict[str, str]:
        """Lay the session out in an empty folder. Gives the variables through which its processes find it."""
        self.folder = str(folder)
        write_atomically(self.file("plan.json"), msgspec.json.encode(self))
        write_atomically(self.file("obstacle"), bytes(_OBSTACLE_SIZE))
        return {**self.installation.environment, PLAN_VARIABLE: str(self.file("plan.json"))}

    def halt(self, error: UrctsError | OSError) -> None:
        """Stop the session over something that is no fault of the runtime. This needs no room on the disk."""
        if isinstance(error, OSError):
            error = UsageError(f"the run cannot go on: {error.filename or self.folder}: {error.strerror}")
        if not self.obstacle():
            with self.file("obstacle").open("r+b", buffering=0) as file:
                file.write(f"{error.exit_code}{error}".encode(errors="replace")[:_OBSTACLE_SIZE])

    def obstacle(self) -> UrctsError | None:
        text = self.file("obstacle").read_bytes().rstrip(b"\0").decode(errors="replace")
        return (
            (NoRuntimeError if text[0] == str(NoRuntimeError.exit_code) else UsageError)(text[1:])
            if text
            else None
        )

    def file(self, name: str) -> Path:
        return Path(self.folder, name)

    @property
    def collected_file(self) -> Path:
        """Every case of the session, as `not_run`."""
        return self.file("collected.json")

    @property
    def outcomes_file(self) -> Path:
        """An `Outcome` a line, appended as each case ends."""
        return self.file("outcomes.jsonl")

    def left_out(self) -> list[str] | None:
        """The cases that were collected and not selected, of the tests that have a selected one."""
        file = self.file("left-out.json")
        return msgspec.json.decode(file.read_bytes(), type=list[str]) if file.is_file() else None

    def slow_cases(self) -> set[str]:
        """By pytest's ids."""
        file = self.file("slow.json")
        return msgspec.json.decode(file.read_bytes(), type=set[str]) if file.is_file() else set()

    def stop_file(self, slug: str) -> Path:
        """Exists once the device has crashed too often to go on."""
        return self.file(f"stop-{slug}")

    def collected(self) -> list[Case]:
        if not self.collected_file.is_file():
            return []
        return msgspec.json.decode(self.collected_file.read_bytes(), type=list[Case])

    def keep(self, outcome: "Outcome") -> None:
        try:
            with system.open_to_append(self.outcomes_file) as file:
                line = msgspec.json.encode(outcome) + b"\n"
                while line:  # a full disk first cuts a write short, and fails only the next
                    line = line[file.write(line) :]
        except OSError as error:
            self.halt(error)

    def outcomes(self) -> list["Outcome"]:
        data = self.outcomes_file.read_bytes() if self.outcomes_file.is_file() else b""
        # A session that was killed may have left half a line.
        return [msgspec.json.decode(line, type=Outcome) for line in data.split(b"\n")[:-1]]


class Outcome(Struct):
    case: Case
    blobs: dict[str, str] = {}
    #: Tells apart the processes in which cases ran.
    process: str = ""
    #: The case left its device unusable.
    device_unusable: bool = False
    #: The case asked that its process run no other.
    last_of_its_process: bool = False
    #: What went wrong when the device was tried after the case had failed.
    aftermath: "Outcome | None" = None
    #: For `urcts debug`: by a failure's index, the file with the request in which it happened.
    #: The case's own request has the empty key.
    requests: dict[str, str] = {}
