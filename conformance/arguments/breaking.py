"""Finds the least change to a valid call that makes one alternative of a condition true, and no other.

It works on numbers alone, with 0 and 1 for a pointer, and calls no UR.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product

from urcts.spec.expressions import (
    Operation,
    Undefined,
    alternatives,
    evaluate,
    holds,
    parse_expression,
    parts,
    places,
    spell,
)

LARGEST_ENUMERATOR = 0x7FFFFFFF
LARGEST_NUMBER = 256
MOST_CHANGES = 3
MOST_BREACHES = 6


@dataclass
class Breach:
    #: The new number for each place that changes.
    changes: dict
    #: The codes of all conditions that then hold. More than one only where that cannot be avoided.
    codes: list


def described(changes, kinds):
    def shown(place, number):
        return ("set" if number else "null") if kinds[place] == "pointer" else hex(number)

    return ", ".join(f"{spell(place)} {shown(place, number)}" for place, number in changes.items())


def _bit_candidates(expression, place, now):
    """For flags: the lowest and the highest bit of each mask, and one bit of every mask at once."""
    masks = []
    for part in parts(expression):
        if isinstance(part, Operation) and part.operator == "&" and place in part.operands:
            masks += [evaluate(operand, {}) for operand in part.operands if not places(operand)]
    lowest = [mask & -mask for mask in masks]
    highest = [1 << mask.bit_length() - 1 for mask in masks if mask]
    cleared = [now & ~mask for mask in masks]
    return [now | bit for bit in (*lowest, *highest, sum(set(lowest)))] + cleared if masks else []


def _number_candidates(expression, values, now):
    """The neighbours of each number in sight. All stay small, so a call that gets through stays in bounds."""
    near = []
    for part in parts(expression):
        with suppress(Undefined):
            number = evaluate(part, values)
            near += [number + 1, number - 1, number]
    return [number for number in (*near, 0, now // 2, 3, 3 * now) if number <= LARGEST_NUMBER]


class Rules:
    """The expression conditions of one function."""

    def __init__(self, function, names):
        self._ways = {
            (condition.code, condition.text): alternatives(parse_expression(condition.expression, names))
            for condition in function.conditions
            if condition.expression
        }
        self._all = [(code, way, places(way)) for (code, _), ways in self._ways.items() for way in ways]
        named = [place for _, _, mentioned in self._all for place in mentioned]
        #: All that the conditions look at, with the pointers that lead there.
        self.places = list(dict.fromkeys(p[:length] for p in named for length in range(1, len(p) + 1)))

    def alternatives(self, condition):
        return self._ways[condition.code, condition.text]

    def holding(self, values):
        """(code, alternative) for each that is true."""
        return [(code, way) for code, way, _ in self._all if holds(way, values)]

    def breaches(self, code, way, values, kinds):
        """The best ways to make `way` true. `kinds` says of each place: pointer, enumerator or number."""
        found = list(self._least_changes(way, values, kinds))
        rated = [self._rated(code, way, values, changes) for changes in found]
        if rated and min(rating for rating, _ in rated)[:2] != (0, 0):
            repairs = [repair for changes in found for repair in self._repairs(way, values, changes, kinds)]
            rated += [self._rated(code, way, values, changes) for changes in repairs]
        best = min((rating for rating, _ in rated), default=None)
        return [breach for rating, breach in rated if rating == best][:MOST_BREACHES]

    def _rated(self, code, way, values, changes):
        """Fewer other codes are better, then fewer other alternatives, then fewer changes."""
        others = [other for other, its_way in self.holding(values | changes) if its_way is not way]
        codes = list(dict.fromkeys([code, *others]))
        return (len(codes) - 1, len(others), len(changes)), Breach(changes, codes)

    def _candidates(self, expression, place, values, kinds):
        now = values[place]
        if kinds[place] == "pointer":
            return [int(not now)]
        if kinds[place] == "enumerator":
            limits = [part for part in parts(expression) if isinstance(part, int) and part] or [0]
            numbers = [*(limit + 1 for limit in limits), *limits, LARGEST_ENUMERATOR]
        else:
            numbers = _bit_candidates(expression, place, now) or _number_candidates(expression, values, now)
        return [number for number in dict.fromkeys(numbers) if number >= 0 and number != now]

    def _least_changes(self, way, values, kinds):
        choices = {place: self._candidates(way, place, values, kinds) for place in places(way)}
        for count in range(1, MOST_CHANGES + 1):
            attempts = (
                dict(zip(chosen, numbers, strict=True))
                for chosen in combinations(choices, count)
                for numbers in product(*(choices[place] for place in chosen))
            )
            if found := [changes for changes in attempts if holds(way, values | changes)]:
                return found
        return []

    def _repairs(self, way, values, changes, kinds):
        """One more change, to a place of a condition that became true on the side."""
        broken = values | changes
        for _, other, mentioned in self._all:
            if other is way or not holds(other, broken):
                continue
            for place in mentioned:
                for number in self._candidates(other, place, broken, kinds) if place not in changes else []:
                    repaired = broken | {place: number}
                    if holds(way, repaired) and not holds(other, repaired):
                        yield changes | {place: number}
