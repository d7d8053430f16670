"""Each part of the project imports only what docs/architecture.md allows."""

import ast
import re

import pytest

from urcts.paths import SUITE

OURS = ("conformance", "fixtures", "standins", "tests", "tools", "urcts")
COMMON = ["urcts.cache", "urcts.errors", "urcts.loading", "urcts.paths", "urcts.system", "urcts.__version__"]
#: What a test may use of the fixtures: all but the session's machinery.
FIXTURES = ["fixtures", "!fixtures.session"]
ALLOWED = {
    "conformance/support": [*FIXTURES, "urcts"],
    "fixtures": ["urcts"],
    "urcts/spec": COMMON,
    "urcts/runtime": [*COMMON, "urcts.spec"],
    "urcts/results": COMMON,
    "urcts/report": [*COMMON, "urcts.results", "urcts.spec"],
    "urcts/runner": [*COMMON, "urcts.runtime", "urcts.results", "urcts.spec"],
    "urcts/commands": ["urcts"],
    "standins": ["tools.conda", "urcts"],
    "tools": ["fixtures", "standins", "urcts"],
}
#: The areas that derive their cases. Their helpers, but not their tests, use the header and the runner.
ENGINES = {
    "arguments": [*FIXTURES, "urcts"],
    "crossed": ["fixtures", "urcts"],
    "generated": ["fixtures", "urcts"],
}
AREAS = sorted({file.parent.name for file in (SUITE / "conformance").glob("*/test_*.py")})


def imported(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import, which these tests cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def strays(file, allowed):
    """What the file imports of ours beyond `allowed`, where a name with "!" is taken out again."""

    def within(name, packages):
        return f"{name}.".startswith(tuple(f"{package}." for package in packages))

    barred = [package[1:] for package in allowed if package.startswith("!")]
    return [
        f"{file.name} imports {name}"
        for name in imported(file)
        if within(name, OURS) and (not within(name, allowed) or within(name, barred) or ".test_" in name)
    ]


def strays_of_area(file, area):
    base = FIXTURES if file.name.startswith("test_") else ENGINES.get(area, FIXTURES)
    return strays(file, [*base, "conformance.support", f"conformance.{area}"])


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_follow_the_flow(folder):
    files = list((SUITE / folder).rglob("*.py"))
    allowed = [*ALLOWED[folder], folder.replace("/", ".")]

    assert files
    assert [stray for file in files for stray in strays(file, allowed)] == []


@pytest.mark.parametrize("area", AREAS)
def test_an_area_imports_no_other_area_no_test_and_none_of_urcts(area):
    files = (SUITE / "conformance" / area).rglob("*.py")

    assert [stray for file in files for stray in strays_of_area(file, area)] == []


def test_the_fixtures_that_a_test_uses_stand_without_the_session():
    """`fresh` and `sandbox` are the fixtures that start processes, and objects.py hands them out."""
    files = [file for file in (SUITE / "fixtures").rglob("*.py") if "session" not in file.parts]

    found = [stray for file in files for stray in strays(file, [*FIXTURES, "urcts"])]

    assert {stray.rpartition(".")[0] for stray in found} == {
        "objects.py imports fixtures.session.fresh",
        "objects.py imports fixtures.session.sandbox",
    }


@pytest.mark.parametrize(
    ("area", "line"),
    [
        ("usm", "from conformance.buffer import test_map"),
        ("usm", "from conformance.kernel.ranges import Report"),
        ("usm", "from conformance.usm.test_pool import SIZES"),
        ("usm", "import urcts.runtime.values"),
        ("usm", "from fixtures.session import children"),
        ("generated", "from urcts.errors import UsageError"),
    ],
)
def test_the_rule_sees_a_stray(tmp_path, area, line):
    (tmp_path / "test_it.py").write_text(f"def late():\n    {line}\n")

    assert len(strays_of_area(tmp_path / "test_it.py", area)) == 1


def test_only_the_system_module_asks_which_system_this_is():
    files = [file for part in ("conformance", "fixtures", "urcts") for file in (SUITE / part).rglob("*.py")]
    asks = re.compile(
        r"sys\.platform|os\.name\b|platform\.system|system\.NAME|urcts\.system\.(linux|windows)"
    )

    found = [file.name for file in files if "system" not in file.parts[-3:] and asks.search(file.read_text())]

    assert found == ["discovery.py"]  # which writes it into the results


def test_the_map_names_every_area_and_every_helper():
    text = (SUITE / "conformance" / "README.md").read_text()
    helpers = [file.name for file in (SUITE / "conformance" / "support").glob("[!_]*.py")]

    assert [name for name in [*(f"{area}/" for area in AREAS), *helpers] if f"`{name}`" not in text] == []
