"""What a summary says under a cause: where the fault lies, and the commands that lead to it."""

from urcts.report import rerun
from urcts.results.blame import own_frames
from urcts.results.causes import Cause
from urcts.results.model import Device, Runtime
from urcts.results.severity import Severity, severity

_MOST_FRAMES = 4


def _exception(traceback: str) -> str:
    """The first line of the message that ends it."""
    _, *lines = traceback.rpartition('\n  File "')[2].splitlines() or [""]
    return next((each for each in lines if not each.startswith(" ")), "")


def facts(cause: Cause) -> list[str]:
    """Lines of raw text about its example."""
    failure = cause.example.failure
    grade = "" if (worst := severity(cause)) == Severity.OTHER else worst.label
    heading = [
        f"cause {cause.key}",
        grade,
        cause.place,
        failure.where and f"at {failure.where}",
    ]
    frames = own_frames(failure.stack)
    first = len(failure.stack) - len(frames)
    lines = [
        ", ".join(filter(None, heading)),
        f"for example: {failure.text}" if failure.text != cause.title else "",
        failure.meaning,
        _exception(failure.detail) if cause.example.is_test_error else "",
        *(f"#{at} {frame.text}" for at, frame in enumerate(frames[:_MOST_FRAMES], start=first)),
    ]
    return list(filter(None, lines))


def commands(cause: Cause, device: Device, runtime: Runtime | None, source: str) -> list[list[str]]:
    """To debug its example, and to reproduce it from the results at `source`, if that is known."""
    debug = rerun.debug_command(cause.example.case, cause.example.failure, device, runtime)
    repro = ["urcts", "repro", cause.key, "--device", device.slug, "--results", source]
    return [words for words in (debug, repro if source else []) if words]
