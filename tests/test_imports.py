"""Each part of the project imports only what docs/architecture.md allows."""

import ast

import pytest

from urcts.paths import SUITE

COMMON = ["urcts.cache", "urcts.errors", "urcts.paths", "urcts.__version__"]
ALLOWED = {
    "conformance": ["fixtures", "urcts"],
    "fixtures": ["urcts"],
    "urcts/spec": COMMON,
    "urcts/runtime": [*COMMON, "urcts.spec"],
    "urcts/results": COMMON,
    "urcts/report": [*COMMON, "urcts.results", "urcts.spec"],
    "urcts/runner": [*COMMON, "urcts.runtime", "urcts.results", "urcts.spec"],
    "urcts/commands": ["urcts"],
}


def imported(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_follow_the_flow(folder):
    allowed = tuple(f"{name}." for name in [*ALLOWED[folder], folder.replace("/", ".")])
    files = list((SUITE / folder).rglob("*.py"))
    strays = [
        f"{file.relative_to(SUITE)} imports {name}"
        for file in files
        for name in imported(file)
        if name.split(".")[0] in ("conformance", "fixtures", "tests", "urcts")
        and not f"{name}.".startswith(allowed)
    ]
    assert files and not strays
