"""Tells a name that an older release lacks from one that is misspelt, or that the header has dropped.

names.txt has a line for each function, struct and enumeration of the supported releases, with its parameters,
members or enumerators. A `?` marks what some release lacks. `nox -s releases` writes it.
"""

import difflib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from urcts.runtime.values import NotInRelease, UnknownName
from urcts.spec import Enum, Spec

FILE = Path(__file__).with_name("names.txt")
#: Starts the line of a quotation that only some releases have. The function and the words follow.
QUOTATION = "says "


@cache
def _catalogue() -> dict[tuple[str, str], bool]:
    """For each (owner, name), whether some release lacks it. Functions and types have no owner."""
    found = {}
    for line in FILE.read_text("utf-8").splitlines():
        owner, _, members = line.partition(": ")
        if owner.startswith(QUOTATION):
            found[owner, members] = True
        elif not line.startswith("#"):
            found["", owner.rstrip("?")] = owner.endswith("?")
            found.update({(owner.rstrip("?"), m.rstrip("?")): m.endswith("?") for m in members.split()})
    return found


def is_known(name: str, owner: str = "") -> bool:
    return (owner, name) in _catalogue()


def some_release_lacks(name: str, owner: str = "") -> bool:
    return _catalogue().get((owner, name), False)


def lacking(name: str, present: Iterable[str], owner: str = "") -> NotInRelease | UnknownName:
    """The error for a name that the header lacks. `present` are those that it has in that place."""
    missing = f"{owner} has no {name}" if owner else f"there is no {name}"
    if some_release_lacks(name, owner):
        return NotInRelease(f"this release's {missing}" if owner else f"this release has no {name}")
    cause = "Every supported release has it" if is_known(name, owner) else "No supported release has it"
    nearest = difflib.get_close_matches(name, list(present), n=1, cutoff=0)
    return UnknownName(missing, f"{cause}; the nearest is {nearest[0]}" if nearest else cause)


def lacking_enumerator(name: str, enum: Enum) -> NotInRelease | UnknownName:
    """The same, for a short name or a full one."""
    member = next(iter(enum.members.values()))
    return lacking(name.removeprefix(member.name.removesuffix(member.short)), enum.members, enum.name)


def require_known(name: str, present: Iterable[str], owner: str = "") -> None:
    """Raise unless the header has the name, or some supported release lacks it as well."""
    present = list(present)
    if name not in present and isinstance(error := lacking(name, present, owner), UnknownName):
        raise error


def is_enumerator_of_a_release(name: str) -> bool:
    return name in _enumerators()


def some_release_lacks_enumerator(name: str) -> bool:
    """In any enumeration, or with the whole of one."""
    return any(
        member == name and owner.startswith("ur_") and (lacked or some_release_lacks(owner))
        for (owner, member), lacked in _catalogue().items()
    )


@cache
def _enumerators() -> set[str]:
    return {name for owner, name in _catalogue() if owner.startswith("ur_") and name.isupper()}


def new_names(spec: Spec) -> list[str]:
    """The header's entry points and enumerators that no supported release has."""
    functions = [name for name in spec.functions if not is_known(name)]
    enumerators = {name for enum in spec.enums.values() for name in enum.members if name.isupper()}
    return functions + sorted(enumerators - _enumerators())
