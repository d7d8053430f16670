"""The committed covering arrays, and the settings that they give for one command.

A cell is the position of a value in its dimension's list. Where a command has fewer values, it wraps around.
`python -m conformance.crossed.rows` appends the rows that new dimensions and values call for.
"""

import csv
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path

from conformance.crossed.dimensions import COMMON, NEEDS, OWN, dimensions_of, sensible

FILES = {2: Path(__file__).with_name("pairs.csv"), 3: Path(__file__).with_name("triples.csv")}
COUNTS = {name: len(values) for name, values in COMMON.items()} | OWN
#: Values that take long, so that a row keeps one only if the array needs it there.
_DEAR = {"size": ["20m", "2m"], "before": ["repeats", "refused_call"], "queue": ["used"]}


@cache
def load(strength):
    with FILES[strength].open(newline="") as file:
        return [{name: int(row.get(name) or 0) for name in COUNTS} for row in csv.DictReader(file)]


def settings(command, strength, two_devices):
    """In the order of the rows, less those that have nothing new for this command.

    Every run has the pairs, so that what a thorough run finds includes what any other finds.
    """
    dimensions = {name: values for name, values in dimensions_of(command).items() if len(set(values)) > 1}
    found, seen = [], set()
    for each in range(2, strength + 1):
        for row in load(each):
            chosen = {name: values[row[name] % len(values)] for name, values in dimensions.items()}
            setting = sensible({name: v for name, v in chosen.items() if v != dimensions[name][0]})
            covered = set(combinations([(name, setting.get(name)) for name in dimensions], each))
            if bool(row["devices"]) == two_devices and not covered <= seen:
                found.append(setting)
            seen |= covered
    return found


def _positions(name, values):
    return [COMMON[name].index(value) for value in values or COMMON[name][1:]]


def _constraints():
    def among(name, values):
        return {"operator": "in", "left": name, "values": _positions(name, values)}

    return [
        {
            "operator": "or",
            "conditions": [{"operator": "not", "condition": among(*need[:2])}, among(*need[2:])],
        }
        for need in NEEDS
    ]


def is_allowed(row):
    return all(
        row[name] not in _positions(name, values) or row[other] in _positions(other, allowed)
        for name, values, other, allowed in NEEDS
    )


def _cheapened(kept, new, strength):
    """The new rows, without those and without the dear values that the array can spare."""
    counts = Counter(each for row in kept + new for each in combinations(row.items(), strength))

    def replace(row, other):
        gained = set(combinations(other.items(), strength))
        lost = set(combinations(row.items(), strength))
        if any(counts[each] == 1 for each in lost - gained):
            return False
        counts.subtract(lost)
        counts.update(gained)
        return True

    new = [row for row in new if not replace(row, {})]
    for name, values in _DEAR.items():
        for value in _positions(name, values):
            for row in new:
                if row[name] == value and is_allowed(row | {name: 0}) and replace(row, row | {name: 0}):
                    row[name] = 0
    return new


def extended(rows, strength):
    """The rows, and those that complete them. A run with one device leaves out no combination of the rest."""
    import covertable.main

    class Maker(covertable.main.Controller):
        def _forward_check(self, _row):
            """It would take hours for triples, and find nothing: `NEEDS` lists what follows from it too."""
            return True

    for devices in (1, COUNTS["devices"]):
        factors = {name: list(range(count)) for name, count in (COUNTS | {"devices": devices}).items()}
        kept = [row for row in rows if row["devices"] < devices]
        criterion = covertable.criteria.greedy if strength == 2 else covertable.criteria.simple
        maker = Maker(factors, strength, criterion=criterion, presets=kept, constraints=_constraints())
        made = maker.make()
        if not kept:  # which moves values from row to row
            made = maker.optimize(made, {"budget_ms": 30_000})
        new = [{name: row[name] for name in COUNTS} for row in made[len(kept) :]]
        rows = rows + _cheapened(kept, new, strength)
    return rows


if __name__ == "__main__":
    for strength, path in FILES.items():
        rows = extended(load(strength), strength)
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, COUNTS, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        print(f"{path.name}: {len(rows)} rows")
