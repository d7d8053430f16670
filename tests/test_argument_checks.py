"""The derived cases follow the header, and fail on a runtime that lets a wrong call through."""

from pathlib import Path

import pytest

from tests.running import run_arguments, run_with_fault, urcts
from urcts.runtime.locate import locate

LAYERS = ["--layers", "PARAMETER_VALIDATION,BOUNDS_CHECKING"]

# The loader exports these printers, and ur_api.h does not declare them: to the suite they are new.
ADDITIONS = """
///////////////////////////////////////////////////////////////////////////////
/// @brief Has parameters of known kinds, and checks none of them.
///
/// @returns
///     - ::UR_RESULT_ERROR_INVALID_NULL_POINTER
///         + `NULL == pLength`
UR_APIEXPORT ur_result_t UR_APICALL urPrintResult(
    /// [in] a code
    ur_result_t value,
    /// [in][optional] room for its name
    char *pText,
    /// [in][optional] how much
    size_t room,
    /// [out] how much it takes
    size_t *pLength);

///////////////////////////////////////////////////////////////////////////////
/// @brief Has a parameter that means nothing to the suite.
UR_APIEXPORT ur_result_t UR_APICALL urPrintFunction(
    /// [in] a number
    uint32_t mystery);
"""


def symptoms(case):
    return [failure.symptom for failure in case.failures]


def test_entry_points_added_to_the_header_are_tested_or_fail_with_a_reason(tmp_path):
    embedded = locate()
    text = Path(embedded.header).read_text()
    end = text.index(";", text.index("UR_APICALL urLoaderTearDown")) + 1
    header = tmp_path / "ur_api.h"
    header.write_text(text[:end] + ADDITIONS + text[end:])
    arguments = run_arguments(tmp_path, ["conformance/arguments/test_conditions.py::*[urPrint*"])

    run = urcts(*arguments, *LAYERS, "--loader", embedded.loader, "--header", header, folder=tmp_path)

    assert run.case("let_through[urPrintResult").status == "passed"
    assert symptoms(run.case("test_refused[urPrintResult-INVALID_NULL_POINTER-null_pLength")) == [
        "urPrintResult returned SUCCESS, expected INVALID_NULL_POINTER (pLength null)"
    ]
    unknown = run.case("urPrintFunction")
    assert unknown.status == "failed" and "uint32_t mystery" in run.output


@pytest.mark.parametrize("code", ["SUCCESS", "UNSUPPORTED_FEATURE"])
def test_every_refusal_fails_when_the_layer_gives_another_code(tmp_path, code):
    cases = [
        f"conformance/arguments/{file}.py::*[urEnqueueUSMFill-*"
        for file in ("test_conditions", "test_bounds")
    ]

    run = run_with_fault(tmp_path, f"result={code}:urEnqueueUSMFill", cases, *LAYERS)

    refusals = [case for case in run.results.cases if "let_through" not in case.id]
    assert len(refusals) >= 10 and {case.status for case in refusals} == {"failed"}


def test_an_optional_output_that_is_left_unwritten_fails(tmp_path):
    case = "conformance/arguments/test_optional_outputs.py::*[urEnqueueUSMFill-*"

    run = run_with_fault(tmp_path, "result=SUCCESS:urEnqueueUSMFill", [case])

    assert symptoms(run.case("urEnqueueUSMFill")) == [
        "urEnqueueUSMFill succeeded and left phEvent unwritten (set: phEvent)"
    ]
