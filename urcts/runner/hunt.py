"""What `urcts explore` tells the cases that hunt, and the files through which they answer."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from urcts.runner.plan import Outcome

#: Holds a `Hunt` as JSON.
HUNT_VARIABLE = "URCTS_HUNT"
#: Holds the files to replay, one a line.
REPLAY_VARIABLE = "URCTS_REPLAY"


class Hunt(Struct):
    seed: int
    workers: int
    #: How long each worker hunts on each device.
    seconds: float
    #: After how long one program counts as hung.
    limit: float
    #: Has a folder for each device, with NAME.json and NAME.outcome for a finding and N.count for a worker.
    folder: str
    shrink_seconds: float = 45.0

    @property
    def timeout(self) -> float:
        """For a hunting case: its last program may hang, and be shrunk, and hang again."""
        return self.seconds + 2 * self.shrink_seconds + 6 * self.limit + 120

    def programs_run(self, slug: str) -> int:
        return sum(int(file.read_text()) for file in Path(self.folder, slug).glob("*.count"))

    def findings(self) -> dict[Path, Outcome]:
        """By the file that replays each."""
        return {
            file.with_suffix(".json"): msgspec.json.decode(file.read_bytes(), type=Outcome)
            for file in sorted(Path(self.folder).glob("*/*.outcome"))
        }


def current_hunt() -> Hunt:
    return msgspec.json.decode(os.environ[HUNT_VARIABLE], type=Hunt)
