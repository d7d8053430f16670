"""The text of `report.md`, ready to paste into an issue."""

import re
import shlex

from urcts.report import rerun
from urcts.report.repro.origin import Origin
from urcts.report.wording import plain
from urcts.results.acceptance import UNSTEADY
from urcts.results.blame import Finding, findings
from urcts.results.expectations import Deviation
from urcts.results.model import Failure
from urcts.results.text import line, markdown, markdown_code, printable

#: An issue on GitHub holds 65,536 characters.
_LONGEST_PROGRAM = 45_000
_LONGEST_LOG = 4000
_MOST_CALLS = 40
_MOST_FRAMES = 30
_MOST_OTHERS = 10


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def _folded(summary: str, block: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{block}\n\n</details>"


def _rerun(origin: Origin) -> str:
    return shlex.join(map(line, rerun.whole_command(origin.case, origin.device, origin.runtime)))


def _program(origin: Origin, files: dict[str, str]) -> list[str]:
    program, script = files["repro.c"], files[origin.script].replace("\r\n", "\n")
    loader, language = ("ur_loader.dll", "bat") if origin.is_from_windows else ("libur_loader.so", "sh")
    parts = [
        f"Save these two files side by side and run `{origin.command} path/to/{loader} path/to/ur_api.h`."
    ]
    parts[0] += " It exits 1 while the bug is there, 0 once it is fixed, and 125 if anything else goes wrong."
    main = re.search(r"^int main\(void\) \{$.*?^\}$", program, re.MULTILINE | re.DOTALL)
    if main and len(main[0]) < _LONGEST_LOG:
        parts.append(_fenced(main[0], "c"))
    if len(program) <= _LONGEST_PROGRAM:
        parts.append(_folded("repro.c", _fenced(program, "c")))
    else:
        parts.append("`repro.c` is too long to paste, and is attached.")
    return [*parts, _folded(origin.script, _fenced(script, language))]


def _broken(origin: Origin, finding: Finding, entry: Deviation | None) -> list[str]:
    """The statement that was broken first. A case's own say nothing of a call that failed in its set-up."""
    statements = origin.statements(finding.failure)
    call = finding.signature.call
    if call not in origin.case.entry_points and not any(call in each.key for each in origin.case.statements):
        header = origin.runtime.statements if origin.runtime else []
        own = [each.text for each in header if each.key.startswith(f"{call}/") and each.kind == "brief"]
        statements = [f"{call}: {text}" for text in own] or statements
    return list(dict.fromkeys(filter(None, [entry.spec if entry else "", *statements])))


def _diagnosis(entry: Deviation) -> list[str]:
    paragraphs = [markdown(" ".join(text.split())) for text in (entry.reason, entry.intended, entry.link)]
    return ["## Diagnosis", *filter(None, paragraphs)] if entry.reason else []


def bug_report(
    origin: Origin,
    failure: Failure,
    entry: Deviation | None,
    files: dict[str, str],
    obstacle: str,
    calls: list[str],
) -> str:
    """`entry` accepts the failure. `obstacle` says why there is no program; `calls` then lead up to it."""
    case = origin.case
    finding = next(each for each in findings(case) if each.failure is failure)
    title = entry.title if entry else ": ".join(filter(None, [failure.text, failure.meaning]))
    parts = [f"# {markdown(f'{origin.device.adapter if origin.device else case.backend}: {title}', 200)}"]
    parts.append(
        "\n".join(f"- **{label}:** {markdown_code(line(text, 500))}" for label, text in origin.facts())
    )
    if statements := _broken(origin, finding, entry):
        parts += ["## The spec says", *(f"> {markdown(plain(text), 600)}" for text in statements[:4])]
    parts += [
        "## What happens",
        _fenced("\n".join(filter(None, [failure.text, failure.detail]))[:_LONGEST_LOG]),
    ]
    if failure.level == "should":
        parts.append("This is a recommendation of the spec, not a requirement.")
    if failure.stack:
        frames = (line(f"#{at} {frame.text}", 400) for at, frame in enumerate(failure.stack[:_MOST_FRAMES]))
        parts += ["The stack:", _fenced("\n".join(frames))]
    if failure.deviation:
        parts.append(f"The suite knows this as {markdown_code(failure.deviation)}.")
    if others := [other for other in case.failures if other is not failure]:
        listed = [f"- {markdown(other.text, 200)}" for other in others[:_MOST_OTHERS]]
        listed += [f"- and {len(others) - _MOST_OTHERS} more"] if len(others) > _MOST_OTHERS else []
        parts += ["Other checks of the case that failed:", "\n".join(listed)]
    if case.output.strip():
        parts.append(_folded("What the libraries printed", _fenced(case.output[-_LONGEST_LOG:])))
    parts += [*(_diagnosis(entry) if entry else []), "## To reproduce"]
    if obstacle:
        parts.append(f"No C program can replay this, because {markdown(obstacle, 300)}.")
        if calls:
            shown = "\n".join(line(call, 400) for call in calls[-_MOST_CALLS:])
            parts += [
                "These are the last steps before it; `trace.txt` has all that were recorded.",
                _fenced(shown),
            ]
    else:
        parts += _program(origin, files)
    if case.stability in UNSTEADY and not obstacle:
        parts.append(origin.unsteadiness())
    return "\n\n".join([*parts, "With the conformance suite:", _fenced(_rerun(origin), "sh")]) + "\n"
