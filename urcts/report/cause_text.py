"""What a summary says under a cause: where the fault lies, and the commands that lead to it."""

from urcts.report import rerun
from urcts.results.blame import own_frames
from urcts.results.causes import Cause
from urcts.results.model import Device, Runtime

_MOST_FRAMES = 4


def facts(cause: Cause) -> list[str]:
    """Lines of raw text about its example."""
    failure = cause.example.failure
    lines = [
        ", ".join(filter(None, [f"cause {cause.key}", cause.place, failure.where and f"at {failure.where}"]))
    ]
    if failure.text != cause.title:
        lines.append(f"for example: {failure.text}")
    if failure.meaning:
        lines.append(failure.meaning)
    if cause.example.is_test_error and failure.detail.strip():
        lines.append(failure.detail.strip().splitlines()[-1])
    frames = own_frames(failure.stack)
    first = len(failure.stack) - len(frames)
    return lines + [f"#{at} {frame.text}" for at, frame in enumerate(frames[:_MOST_FRAMES], start=first)]


def commands(cause: Cause, device: Device, runtime: Runtime | None, source: str) -> list[list[str]]:
    """To debug its example, and to reproduce it from the results at `source`, if that is known."""
    debug = rerun.debug_command(cause.example.case, device, runtime)
    repro = ["urcts", "repro", cause.key, "--device", device.slug, "--results", source]
    return [words for words in (debug, repro if source else []) if words]
