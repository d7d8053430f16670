"""`junit.xml`, for CI systems: a suite per device, and one for what fails the gate outside any case."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from urcts.report.wording import explain, headline
from urcts.results.acceptance import FATAL
from urcts.results.model import Case, Results
from urcts.results.text import printable
from urcts.results.verdict import outcome


def _element(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    """XML cannot hold most control characters even as entities, so they are spelled out."""
    element = SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})
    element.text = printable(text) or None
    return element


def _outcome(case: Case) -> str | None:
    """JUnit's word for a case. It has none for a known deviation or a layer's answer, which are no passes."""
    if case.status == "not_run":
        return "error"
    if case.expected:
        return None if outcome(case) == "passed" else "skipped"
    return "error" if case.status in FATAL else "failure"


def _add_case(suite: Element, case: Case, column: str) -> None:
    path, _, name = case.id.partition("::")
    module = path.removesuffix(".py").replace("/", ".")
    element = _element(
        suite, "testcase", classname=f"{column}.{module}", name=name or path, time=f"{case.duration:.3f}"
    )
    if tag := _outcome(case):
        _element(element, tag, explain(case), type=case.status, message=headline(case))
    if case.output:
        _element(element, "system-out", case.output)


def _count(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))


def render(results: Results, problems: Sequence[str]) -> bytes:
    """`problems` are the gate's complaints that no failing case shows."""
    root = Element("testsuites", name="urcts", time=f"{results.duration:.3f}")
    by_device: dict[str, list[Case]] = defaultdict(list)
    for case in results.cases:
        by_device[case.device].append(case)

    for slug, cases in by_device.items():
        column = f"{slug} (emulated)" if any(case.emulated for case in cases) else slug
        suite = _element(root, "testsuite", name=column, time=f"{sum(c.duration for c in cases):.3f}")
        for case in cases:
            _add_case(suite, case, column)
        _count(suite)

    if problems:
        suite = _element(root, "testsuite", name="gate")
        for problem in problems:
            element = _element(suite, "testcase", classname="gate", name=problem)
            _element(element, "failure", problem, message=problem)
        _count(suite)

    _count(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document
