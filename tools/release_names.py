"""Writes urcts/runtime/names.txt from the headers of the supported releases and their results."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from urcts.results import store
from urcts.results.model import Results
from urcts.runtime import names, releases
from urcts.runtime.binding import read_header
from urcts.spec.model import Spec, words


def _members(spec: Spec) -> dict[str, list[str]]:
    """By function, struct and enumeration. A function also stands for the one that took its place."""
    found = {name: [p.name for p in function.parameters] for name, function in spec.functions.items()}
    found |= {name: [member.name for member in struct.members] for name, struct in spec.structs.items()}
    return found | {name: list(enum.members) for name, enum in spec.enums.items()}


def _name_lines(specs: list[Spec]) -> Iterator[str]:
    tables = [_members(spec) for spec in specs]
    for owner in sorted(set().union(*tables)):
        having = [table[owner] for table in tables if owner in table]
        everywhere = all(
            owner in table or releases.spelled(s, owner) for s, table in zip(specs, tables, strict=True)
        )
        members = dict.fromkeys(member for each in reversed(having) for member in each)
        marked = [member + "?" * any(member not in each for each in having) for member in members]
        yield f"{owner}{'?' * (not everywhere)}: {' '.join(marked)}"


def _quotation_lines(specs: list[Spec], runs: list[Results]) -> Iterator[str]:
    """The quotations that a run did not find in its header, and that another release has."""
    texts = defaultdict(list)
    for statement in (statement for spec in specs for statement in spec.all_statements()):
        texts[statement.function].append(words(statement.text))
    every = [text for each in texts.values() for text in each]
    for run in runs:
        for key in (s.key for case in run.cases for s in case.statements if s.kind == "unresolved"):
            function, quoted, text = key.partition("/quoted/")
            codes = {
                f"returns {code.lower()}" for s in specs for f in s.functions.values() for code in f.codes
            }
            if quoted and (words(text) in codes or any(words(text) in each for each in every)):
                yield f"{names.QUOTATION}{function}: {words(text)}"


def write(folders: list[Path]) -> bool:
    """`folders` hold a whole run of each release, from the oldest to the newest."""
    runs = [store.load(folder) for folder in folders]
    specs = [read_header(run.runtimes[0].header)[0] for run in runs]
    lines = ["# Written by `nox -s releases`; names.py describes it.", *_name_lines(specs)]
    text = "\n".join([*lines, *sorted(set(_quotation_lines(specs, runs))), ""])
    changed = not names.FILE.exists() or names.FILE.read_text() != text
    names.FILE.write_text(text)
    return changed
