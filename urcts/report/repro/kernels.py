"""The source of the kernels that a replay launches, to read: the program holds them compiled."""

import re

from urcts.paths import SUITE
from urcts.report.repro import c_text
from urcts.report.repro.replay import Replay
from urcts.report.repro.steps import argument


def _source(entry: str) -> tuple[str, str] | None:
    """The file and the text, if the suite has exactly one kernel of this name."""
    start = rf"^KERNEL\b[^{{;]*?\b{re.escape(entry)}\b"
    pattern = re.compile(rf"{start}(?:[^\n]*\}}$|.*?^\}}$)", re.MULTILINE | re.DOTALL)
    files = sorted((SUITE / "conformance" / "kernels").glob("*.kernel"))
    found = [(file.name, match[0]) for file in files if (match := pattern.search(file.read_text("utf-8")))]
    return found[0] if len(found) == 1 else None


def quoted(replay: Replay) -> list[str]:
    names = [
        argument(step, "pKernelName") for step in replay.steps.values() if step.get("fn") == "urKernelCreate"
    ]
    lines: list[str] = []
    for entry in dict.fromkeys(name["str"] for name in names if isinstance(name, dict) and "str" in name):
        if found := _source(entry):
            lines += [*(["//"] if lines else []), f"// From the suite's {found[0]}:"]
            lines += [each for line in found[1].splitlines() for each in c_text.comment(f"  {line}")]
    return lines
