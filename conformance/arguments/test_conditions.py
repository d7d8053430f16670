"""Every return condition that the header writes as a C expression. These test the validation layer."""

import re

import pytest

from conformance.arguments import objects
from conformance.arguments.breaking import described
from conformance.arguments.call import rules_of
from conformance.arguments.caller import Caller, is_claimed, needs_claim
from conformance.arguments.recipes import ADVICE
from conformance.arguments.refusal import call_to_break, expect_refusal
from fixtures import UnknownName, UrError, check, checks, current_spec, unclear, validation, variation
from fixtures.features import earned
from fixtures.state import running

pytestmark = validation

FUNCTIONS = current_spec().functions.values()
#: An id leaves out which enumerator is the last, since that differs between releases.
SPELLINGS = [
    (r"^NULL == (\S+)$", r"null \1"),
    (r"^(NULL != \w+|\w+|\w+ != NULL) && (?=.*->)", ""),
    (r"UR_\w+ < (\S+)", r"\1 past the last"),
    (r"UR_\w+_MASK & (\S+)", r"unknown \1"),
    (r"UR_\w+?_FLAG_|UR_", ""),
    (r"->", "."),
    *{
        "==": "is",
        "!=": "not",
        "<=": "le",
        ">=": "ge",
        "<": "lt",
        ">": "gt",
        "%": "mod",
        "-": "minus",
    }.items(),
    *{r"&&": "and", r"\|\|": "or", r"\*": "times", r"nullptr|NULL": "null"}.items(),
]


def label(expression):
    for pattern, words in SPELLINGS:
        expression = re.sub(pattern, f" {words} " if words.isalpha() else words, expression)
    return "_".join(re.findall(r"[\w.]+", expression))


conditions = [
    pytest.param(
        condition,
        id=f"{function.name}-{condition.code}-{label(condition.expression)}",
        marks=checks(function.name, returns=condition.code, says=condition.text),
    )
    for function in FUNCTIONS
    for condition in function.conditions
    if condition.expression
]
wait_lists = [
    pytest.param(function.name, marks=checks(function.name, returns=condition.code, says=condition.text))
    for function in FUNCTIONS
    for condition in function.conditions
    if "event objects in phEventWaitList are not valid" in condition.text
]
entry_points = [pytest.param(function.name, marks=checks(function.name)) for function in FUNCTIONS]


@pytest.mark.parametrize("condition", conditions)
def test_refused(ur, condition):
    name = condition.function
    with Caller(ur) as caller:
        call = call_to_break(caller, name)
        values, kinds = call.numbers()
        for alternative in rules_of(name).alternatives(condition):
            breaches = rules_of(name).breaches(condition.code, alternative, values, kinds)
            if not breaches:
                raise UnknownName(f"no small change to the valid call of {name} meets the condition", ADVICE)
            for breach in breaches:
                with variation(described(breach.changes, kinds)):
                    arguments = call.changed(breach.changes, spare=lambda: caller.get(objects.host))
                    expect_refusal(ur, name, arguments, *breach.codes)


@pytest.mark.parametrize("name", wait_lists)
def test_null_event_in_the_wait_list_is_refused(ur, name):
    """Null is the one invalid event that can be passed without undefined behaviour."""
    with Caller(ur) as caller:
        call = call_to_break(caller, name)
        for parameter, reason in caller.placeholders.items():
            if parameter and "bounds" in call.function.parameter(parameter).tags:
                raise reason  # the layer may ask the adapter for its size first
        event = caller.get(objects.event)
        for events in ([None], [None, event, event], [event, None, event], [event, event, None]):
            with variation(f"element {events.index(None)} of {len(events)}"):
                waits = {"phEventWaitList": events, "numEventsInWaitList": len(events)}
                expect_refusal(ur, name, call.arguments | waits, "INVALID_EVENT_WAIT_LIST")


@pytest.mark.parametrize("name", entry_points)
@unclear(
    "The spec does not say what the functions of command buffers do on a device without them.",
    "SIGABRT in urCommandBufferCreateExp",
    cases="urCommandBufferCreateExp",
)
def test_valid_call_is_let_through(ur, name):
    """The call that every refusal above starts from, unbroken."""
    with Caller(ur) as caller:
        if not is_claimed(name):
            check_layer_alone(caller, name)
            return
        call = caller.prepare(name)
        try:
            caller.run(call)
        except UrError as error:
            if not earned(error):
                raise
            running().case.layer_only = True
        if "propName" in call.arguments and (queries := ur.spec.queries(name)):
            check_last_query_is_known(ur, call, max(queries, key=lambda query: query.value))


def check_layer_alone(caller, name):
    """The adapter may answer anything for a feature that it does not claim, but it has to be asked."""
    call = call_to_break(caller, name)
    if caller.placeholders:  # which must not reach an adapter
        needs_claim(name)
    try:
        caller.run(call)
    except UrError as error:
        refusals = [condition.code for condition in call.function.conditions if condition.expression]
        symptom = f"{name} returned {error.code} for a call that meets no condition"
        check(error.code not in refusals, symptom, error.code)


def check_last_query_is_known(ur, call, last):
    size_only = {"propName": last.short, "pPropValue": None}
    if "propSize" in call.arguments:
        size_only["propSize"] = 0
    code = ur.result(call.function.name, **call.arguments | size_only)
    check(code != "INVALID_ENUMERATION", f"{call.function.name} returned {code} for its last query", code)
