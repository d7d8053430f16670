"""The header's C conditions: reading them, and finding the least change that meets one."""

import pytest

from conformance.arguments.breaking import LARGEST_ENUMERATOR, Rules
from urcts.spec import Condition, Function
from urcts.spec.expressions import (
    Undefined,
    UnreadableExpression,
    alternatives,
    evaluate,
    holds,
    parse_expression,
)

NAMES = {"NULL": 0, "LAST": 6, "MASK": 0xFFFFFFF2, "HIGH": 4, "LOW": 8}


def parsed(text):
    return parse_expression(text, NAMES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * 2", 11),
        ("a * b % 5 != 0", 1),
        ("a & 1 == 0", 0),  # as in C, where == binds tighter
        ("(b & (b - 1)) != 0", 0),
        ("a - b > b", 1),  # unsigned
        ("a != 0 ? b : LAST", 4),
        ("!a || p->count == 0x10", 1),
        ("p[1] < a", 1),
    ],
)
def test_evaluates_as_c_does(text, expected):
    values = {("a",): 3, ("b",): 4, ("p",): 1, ("p", "count"): 16, ("p", 1): 2}
    assert evaluate(parsed(text), values) == expected


@pytest.mark.parametrize("text", ["p->count == 0", "1 % a == 0"])
def test_what_is_undefined_does_not_hold(text):
    values = {("a",): 0, ("p",): 0, ("p", "count"): 0}
    with pytest.raises(Undefined):
        evaluate(parsed(text), values)
    assert not holds(parsed(text), values)
    assert holds(parsed(f"p == NULL || {text}"), values)


@pytest.mark.parametrize("text", ["size is odd", "strlen(name) == 0", "p[i] == 0", "a == 1.5"])
def test_an_unreadable_expression_is_named(text):
    with pytest.raises(UnreadableExpression) as raised:
        parsed(text)
    assert text in str(raised.value)


def test_alternatives_reach_inside_a_conjunction():
    assert alternatives(parsed("p && (a || b && c) || d")) == [
        parsed(text) for text in ("p && a", "p && (b && c)", "d")
    ]


def breaches(conditions, **valid):
    """(changes, codes) for each alternative of the first condition. Names say what kind a value is."""
    listed = [Condition("urFoo", code, text, text) for code, text in conditions]
    rules = Rules(Function("urFoo", "", [], [], [], listed, []), NAMES)
    values = {(name,): number for name, number in valid.items()}
    kinds = {place: {"p": "pointer", "e": "enumerator"}.get(place[0][0], "number") for place in values}
    assert not rules.holding(values)
    return [
        [
            ({place[0]: number for place, number in breach.changes.items()}, breach.codes)
            for breach in rules.breaches(listed[0].code, way, values, kinds)
        ]
        for way in rules.alternatives(listed[0])
    ]


def test_each_alternative_is_broken_alone():
    found = breaches([("SIZE", "width == 0 || height == 0")], width=8, height=2)
    assert found == [[({"width": 0}, ["SIZE"])], [({"height": 0}, ["SIZE"])]]


def test_an_enumerator_is_tried_just_past_the_last_and_far_past_it():
    [found] = breaches([("ENUM", "LAST < e")], e=0)
    assert [changes["e"] for changes, _ in found] == [7, LARGEST_ENUMERATOR]


def test_a_mask_is_tried_with_its_lowest_and_highest_bit():
    [found] = breaches([("ENUM", "MASK & flags")], flags=1)
    assert [changes["flags"] for changes, _ in found] == [0x3, 0x80000001]


def test_flags_that_clash_are_set_together():
    assert breaches([("CLASH", "flags & HIGH && flags & LOW")], flags=0) == [[({"flags": 12}, ["CLASH"])]]


def test_a_condition_that_became_true_on_the_side_is_repaired():
    conditions = [("POINTER", "pValue == NULL && pSize == NULL"), ("SIZE", "size != 0 && pValue == NULL")]
    found = breaches(conditions, pValue=1, pSize=1, size=4)
    assert found == [[({"pValue": 0, "pSize": 0, "size": 0}, ["POINTER"])]]


def test_a_second_code_is_accepted_only_where_it_cannot_be_avoided():
    found = breaches([("SIZE", "size == 0"), ("VALUE", "size < 2"), ("OTHER", "size == 1")], size=4)
    assert found == [[({"size": 0}, ["SIZE", "VALUE"])]]


def test_a_condition_that_cannot_hold_has_no_breach():
    assert breaches([("SIZE", "size < size")], size=4) == [[]]
