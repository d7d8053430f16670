"""Reads the quiet faults from quiet/*.c and aims each at its targets. README.md describes the form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.faulty.targets import GROUPS
from urcts.errors import UsageError
from urcts.spec import Enumerator, Spec

FOLDER = Path(__file__).parent / "quiet"

_BLOCK = re.compile(
    r"^(?P<comment>(?:///.*\n)*)"
    r"(?P<form>BEFORE|AFTER|ON_ERROR|ANSWER|INSTEAD|ALSO)\((?P<arguments>[^)]*)\) \{"
    r"(?P<body>.*\}$|\n(?:.*\n)*?\}$)",
    re.MULTILINE,
)
_TWO_DEVICES = "Needs two devices."


@dataclass(frozen=True)
class Hook:
    """A block of C, aimed at one entry point."""

    form: str
    function: str
    #: The one query that it acts on, if any.
    query: Enumerator | None
    body: str
    file: str
    line: int


@dataclass(frozen=True)
class Fault:
    #: The value for `URCTS_FAULT`.
    name: str
    #: The kind of bug, with which the name of its file starts.
    kind: str
    description: str
    #: Shows only on a platform with two root devices.
    needs_two_devices: bool
    #: The first is the fault's own; the others are its `ALSO` blocks.
    hooks: tuple[Hook, ...]

    @property
    def entry_points(self) -> list[str]:
        """The functions that it corrupts: its target, then those in which its `ALSO` blocks strike."""
        own, *companions = self.hooks
        striking = [hook for hook in companions if re.search(r"\b(fire|pretend)\(", hook.body)]
        return list(dict.fromkeys(hook.function for hook in [own, *striking]))


def topics(spec: Spec) -> list[Path]:
    """The files of quiet faults. They are written for releases that pass arguments with each launch."""
    functions = spec.functions
    fits = "urEnqueueKernelLaunchWithArgsExp" in functions and "urEnqueueKernelLaunch" not in functions
    return sorted(FOLDER.glob("*.c")) if fits else []


def plain_c(topic: Path) -> str:
    """What a file holds besides its blocks, on the same lines."""
    return _BLOCK.sub(lambda block: "\n" * block[0].count("\n"), topic.read_text())


def _targets(spec: Spec) -> dict[str, tuple[str, Enumerator | None]]:
    targets: dict[str, tuple[str, Enumerator | None]] = {name: (name, None) for name in spec.functions}
    for name, function in spec.functions.items():
        if selector := function.parameter("propName"):
            for query in spec.enums[selector.base].members.values():
                targets.setdefault(query.name, (name, query))
    return targets


def _read_topic(topic: Path, targets: dict[str, tuple[str, Enumerator | None]]) -> Iterator[Fault]:
    text = topic.read_text()
    own: list[tuple[str, str, str, Hook]] = []
    companions: dict[str, list[Hook]] = {}
    for block in _BLOCK.finditer(text):
        names, *aims = (argument.strip() for argument in block["arguments"].split(","))
        description = " ".join(block["comment"].replace("///", "").split())
        line = text.count("\n", 0, block.start("body")) + 1
        for target in (member for aim in aims for member in GROUPS.get(aim, [aim])):
            if target not in targets:
                raise UsageError(f"{topic}:{line}: the header has no entry point or query {target}")
            hook = Hook(block["form"], *targets[target], block["body"][:-1], topic.name, line)
            if hook.form != "ALSO":
                own.append((names, target.removeprefix("UR_"), description, hook))
                continue
            for name in names.split("|"):
                companions.setdefault(name.strip(), []).append(hook)

    if strays := companions.keys() - {name for name, *_ in own}:
        raise UsageError(f"{topic}: ALSO names no fault of this file: {', '.join(sorted(strays))}")
    for name, target, description, hook in own:
        hooks = (hook, *companions.get(name, []))
        kind = topic.name.partition(".")[0]
        yield Fault(f"{name}:{target}", kind, description, _TWO_DEVICES in description, hooks)


def catalogue(spec: Spec) -> list[Fault]:
    """Every quiet fault that a loader built from this header has."""
    targets = _targets(spec)
    return [fault for topic in topics(spec) for fault in _read_topic(topic, targets)]
