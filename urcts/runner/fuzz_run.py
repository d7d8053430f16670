"""What `urcts explore` tells the cases that fuzz, and the files through which they answer."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from urcts.runner.plan import Outcome

#: Holds a `FuzzRun` as JSON.
FUZZ_VARIABLE = "URCTS_FUZZ_RUN"
#: Holds the files to replay, one a line.
REPLAY_VARIABLE = "URCTS_REPLAY"


class FuzzRun(Struct):
    seed: int
    workers: int
    #: How long each worker fuzzes on each device.
    seconds: float
    #: After how long one program counts as hung.
    limit: float
    #: Has a folder for each device, with NAME.json and NAME.outcome for a failure and N.count for a worker.
    folder: str
    shrink_seconds: float = 45.0

    @property
    def timeout(self) -> float:
        """For a fuzzing case: its last program may hang, and be shrunk, and hang again."""
        return self.seconds + 2 * self.shrink_seconds + 6 * self.limit + 120

    def programs_run(self, slug: str) -> int:
        return sum(int(file.read_text()) for file in Path(self.folder, slug).glob("*.count"))

    def failing_programs(self) -> dict[Path, Outcome]:
        """By the file that replays each."""
        return {
            file.with_suffix(".json"): msgspec.json.decode(file.read_bytes(), type=Outcome)
            for file in sorted(Path(self.folder).glob("*/*.outcome"))
        }


def current_fuzz_run() -> FuzzRun:
    return msgspec.json.decode(os.environ[FUZZ_VARIABLE], type=FuzzRun)
