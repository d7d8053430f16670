"""Which of an adapter's modes a run takes. A mode is a named set of variables in `adapters.toml`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from urcts.errors import UsageError
from urcts.results.expectations import ALL_MODES, Adapter
from urcts.results.model import DEFAULT_MODE
from urcts.results.text import line

_MARK = "+"


def slug_in(slug: str, mode: str) -> str:
    return slug if mode == DEFAULT_MODE else f"{slug}{_MARK}{mode}"


def parts_of(slug: str) -> tuple[str, str]:
    """The device's own slug, and the mode that the slug names."""
    device, _, mode = slug.partition(_MARK)
    return device, mode or DEFAULT_MODE


def set_by_user(table: Adapter) -> str:
    """The mode whose variables the user has set already, so that its expectations hold."""
    present = [name for name, each in table.modes.items() if each and each.items() <= os.environ.items()]
    return max(present, key=lambda name: len(table.modes[name]), default=DEFAULT_MODE)


@dataclass
class Choice:
    """The columns that `--mode` and `--device` ask for."""

    modes: list[str] = field(default_factory=list)
    #: All devices if empty. A slug that names a mode is taken in that mode alone.
    slugs: list[str] = field(default_factory=list)

    @property
    def devices(self) -> list[str]:
        return [parts_of(slug)[0] for slug in self.slugs]

    @property
    def named_modes(self) -> list[str]:
        names = [*self.modes, *(parts_of(slug)[1] for slug in self.slugs)]
        return [name for name in dict.fromkeys(names) if name not in (DEFAULT_MODE, ALL_MODES)]

    def check(self, tables: dict[str, Adapter]) -> None:
        known = sorted({DEFAULT_MODE, *(name for table in tables.values() for name in table.modes)})
        for name in self.named_modes:
            if name not in known:
                choices = ", ".join([*known, ALL_MODES])
                raise UsageError(f"there is no mode {line(name)!r}; choose from {choices}")

    def takes(self, slug: str) -> bool:
        device, mode = parts_of(slug)
        if mode != DEFAULT_MODE and slug in self.slugs:
            return True
        wanted = self.modes or [DEFAULT_MODE]
        return (not self.slugs or device in self.slugs) and (mode in wanted or ALL_MODES in wanted)

    def modes_of(self, table: Adapter, slugs: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
        """The table's modes in which some of these devices are taken, each with its variables."""
        for mode, variables in {DEFAULT_MODE: {}, **table.modes}.items():
            if any(self.takes(slug_in(slug, mode)) for slug in slugs):
                given = os.environ if mode == DEFAULT_MODE else {}
                yield mode, {name: value for name, value in variables.items() if name not in given}
