"""The statements of `main` that tell whether the bug is there."""

from typing import Any

from urcts.report.repro import c_text, values
from urcts.report.repro.c_text import Unreplayable
from urcts.report.repro.replay import Check, Replay
from urcts.report.repro.scope import Scope
from urcts.report.repro.steps import argument
from urcts.results.text import line

#: What a leak's check measures: the part of the support library, and the expression.
_GAUGES = {
    "heap": ("heap_bytes", "heap_bytes()"),
    "mapped": ("mapped_bytes", "mapped_bytes()"),
    "files": ("open_files", "open_files()"),
    "threads": ("threads", "count_threads()"),
    "device": ("device_bytes", "device_bytes(device)"),
}


class _AnyOf(str):
    """Alternatives, in parentheses."""


def _any_of(conditions: list[str]) -> str:
    return conditions[0] if len(conditions) == 1 else _AnyOf(f"({' || '.join(conditions)})")


def _format(text: str) -> str:
    """What `printf` prints as this text."""
    return line(text, 300).replace("%", "%%")


class Verdict:
    def __init__(self, scope: Scope, replay: Replay) -> None:
        self._scope, self._replay, self._check = scope, replay, replay.check
        #: By step and parameter.
        self.outputs: dict[tuple[int, str], values.Output] = {}
        self._armed = False
        self._loop_start = 0

    def hold(self, reference: str) -> str:
        return self._scope.variable(reference).text.removesuffix("->event")

    def takes_result(self, index: int) -> bool:
        return self._check["kind"] in ("result", "death") and index == self._check.get("step")

    def before(self, index: int) -> None:
        """What must come before this step."""
        scope, check = self._scope, self._check
        if check["kind"] == "death" and not check["at_exit"] and index >= check["start"]:
            self._arm()
        elif check["kind"] == "growth" and self._replay.steps[index]["op"] == "loop":
            part, gauge = _GAUGES[check["gauge"]]
            scope.support.add(part)
            scope.gap()
            scope.add(
                "// The first half of the iterations fills any cache, and the second half is measured.",
                f"enum {{ ITERATIONS = {int(check['turns'])} }};",
                "double before = 0;",
                "for (int iteration = 0; iteration < 2 * ITERATIONS; iteration++) {",
                "  if (iteration == ITERATIONS)",
                f"    before = {gauge};",
                "",
            )
            self._loop_start, scope.in_loop = len(scope.lines), True

    def _arm(self) -> None:
        if not self._armed:
            self._armed = True
            self._scope.gap()
            self._scope.add(
                f"// The {'hang' if self._check['hangs'] else 'crash'} comes from here on.", "death = BUG;"
            )
            if self._check["hangs"]:
                self._scope.support.add("patience")
                self._scope.add("alarm(PATIENCE);")

    def conclude(self) -> None:
        if self._check["kind"] == "death":
            return self._death()
        kinds = {
            "result": self._result,
            "bytes": self._bytes,
            "guard": self._guard,
            "unwritten": self._unwritten,
            "null": self._null,
            "value": self._value,
            "answer": lambda: self._premise(self._check),
            "same": self._same,
            "spare": self._spare,
            "held": list[str],
            "called": self._called,
            "growth": self._growth,
        }
        if self._check["kind"] not in kinds:
            raise Unreplayable("its check is of an unknown kind")
        conditions = kinds[self._check["kind"]]()
        if "while" in self._check:
            conditions.append(f"{self.hold(self._check['while']['ref'])}->held")
        if not conditions:
            raise Unreplayable("the test judges something that the trace does not hold")
        if len(conditions) == 1 and isinstance(conditions[0], _AnyOf):
            conditions = [conditions[0][1:-1]]
        symptom = _format(self._replay.failure.symptom) or "the check fails"
        self._scope.add(*c_text.wrapped("if (", conditions, ")", separator=" &&"))
        self._scope.add(*c_text.wrapped("  leave(", ["BUG", c_text.string(symptom)], ");"))
        self._scope.add('leave(FIXED, "the check holds");')

    def _show_result(self) -> None:
        function = self._replay.steps[self._check["step"]]["fn"]
        self._scope.add(f'printf("{c_text.function(function)} returned %s\\n", name_of(result));')

    def _death(self) -> None:
        scope, check = self._scope, self._check
        if check["at_exit"]:
            self._arm()
            return scope.add("returns_from_main = true;", "return FIXED;")
        if "step" in check:
            self._show_result()
        if not check["hangs"]:
            scope.support.add("sleep_for")
            scope.add("sleep_for(0.5); // for commands that are still running")
        scope.add(f'leave(FIXED, "no {"hang" if check["hangs"] else "crash"}");')

    def _result(self) -> list[str]:
        scope, check = self._scope, self._check
        recorded = self._replay.steps[check["step"]]["result"]
        if recorded in check.get("accepted", ()) or recorded != check.get("rejected", recorded):
            raise Unreplayable("the trace does not tell which call gave the wrong code")
        scope.result(recorded)
        self._show_result()
        if "rejected" in check:
            return [f"result == {scope.result(check['rejected'])}"]
        known = [
            code
            for code in check["accepted"]
            if code == "SUCCESS" or code in scope.known_codes or not scope.known_codes
        ]
        return [f"result != {scope.result(code)}" for code in known or check["accepted"]]

    def _output(self, place: Check) -> values.Output:
        return self.outputs[place["step"], place["parameter"]]

    def _differ(self, observed: str, data: dict[str, Any]) -> list[str]:
        scope = self._scope
        scope.gap()
        if data.get("blob") and set(scope.content(data)) == {0xA5}:
            scope.support.add("is_poison")
            return [f"!is_poison({observed}, {int(data['size'])})"]
        scope.support.add("differ")
        return [f"differ({observed}, {scope.bytes_at(data, 'expected')}, {int(data['size'])})"]

    def _bytes(self) -> list[str]:
        if "parameter" not in self._check:
            step = self._replay.steps[self._check["step"]]
            return self._differ(values.expression(self._scope, step["at"], "", "memory"), step["data"])
        offset, start = int(self._check["offset"]), self._output(self._check).pointer
        return self._differ(f"{start} + {offset}" if offset else start, self._check["data"])

    def _guard(self) -> list[str]:
        self._scope.support.add("is_poison")
        if "parameter" in self._check:
            made = self._output(self._check)
            return [f"!is_poison({made.name} + {made.count}, GUARD)"]
        name = self._scope.variable(self._check["ref"]).text
        steps = self._replay.steps.values()
        size = next(
            int(step["size"]) for step in steps if step["op"] == "host" and step["ref"] == self._check["ref"]
        )
        return [f"!(is_poison({name} - GUARD, GUARD) && is_poison({name} + {size}, GUARD))"]

    def _unwritten(self) -> list[str]:
        made = self._output(self._check)
        self._scope.support.add("is_poison")
        return [f"is_poison({made.pointer}, {made.size})"]

    def _null(self) -> list[str]:
        return [f"!{self._output(self._check).item(0)}"]

    def _items(self, place: Check, count: int) -> list[str]:
        made = self._output(place)
        if made.ctype != "uint8_t" or place.get("width", 1) == 1:
            return [made.item(index) for index in range(count)]
        name = self._scope.fresh_name("answer")
        self._scope.add(
            f"uint{8 * int(place['width'])}_t {name}[{count}];",
            f"memcpy({name}, {made.name}, sizeof {name});",
        )
        return [f"{name}[{index}]" for index in range(count)]

    def _equal(self, items: list[str], wanted: list[Any], place: Check) -> list[str]:
        made, conditions = self._output(place), []
        for item, value in zip(items, wanted, strict=True):
            if isinstance(value, dict) and "poison" in value:
                continue
            named = {"ref": value["new"]} if isinstance(value, dict) and "new" in value else value
            text = values.expression(self._scope, named, "", "answer")
            if isinstance(named, dict) and "name" not in named and made.ctype == "uint8_t":
                text = f"(uintptr_t)({text})"
            if text != item:
                conditions.append(f"{item} == {f'({text})' if ' | ' in text else text}")
        return conditions

    def _premise(self, place: Check) -> list[str]:
        """That output holds what it held in the recorded run."""
        form, made = argument(self._replay.steps[place["step"]], place["parameter"]), self._output(place)
        if "data" in form:
            return [f"!memcmp({made.name}, {self._scope.bytes_at(form['data'], 'recorded')}, {made.count})"]
        return self._equal(self._items(place, len(form["values"])), form["values"], place)

    def _value(self) -> list[str]:
        scope, check = self._scope, self._check
        observed, expected = check["observed"], check.get("expected")
        premises = [condition for place in check.get("given", ()) for condition in self._premise(place)]
        if isinstance(observed, dict):
            made = self._output(check)
            length = made.length or made.count
            scope.add(f'printf("{made.name} is \\"%.*s\\"\\n", (int){length}, (char *){made.name});')
            text = c_text.string((expected or observed)["str"])
            return [
                *premises,
                f"strncmp((char *){made.name}, {text}, {length}) {'!=' if expected else '=='} 0",
            ]
        items = self._items(check, len(observed))
        if len(items) == 1:
            scope.add(f'printf("{items[0]} is %#llx\\n", (unsigned long long){items[0]});')
        if "from" in check:
            change = int(check["expected"][0]) - int(check["from"]["observed"][0])
            start = self._output(check["from"]).item(0)
            return [
                f"{items[0]} != {start}" + (f" {'+' if change > 0 else '-'} {abs(change)}" if change else "")
            ]
        if expected is None or len(expected) != len(observed):
            same = self._equal(items, observed, check)
            if not same:
                raise Unreplayable("the test judges an object that only the wrong answer names")
            return [*premises, *same]
        wrong = [condition.replace(" == ", " != ", 1) for condition in self._equal(items, expected, check)]
        return [*premises, _any_of(wrong)]

    def _same(self) -> list[str]:
        later, first = self._output(self._check), self._output(self._check["given"][0])
        offset = int(self._check["offset"])
        return [f"{later.item(offset)} != {first.item(offset)}"]

    def _spare(self) -> list[str]:
        self._scope.support.add("is_poison")
        made = self._output(self._check)
        items = [made.item(index) for index in range(made.count)[slice(*self._check["range"])]]
        self._scope.add("int spare = 0;")
        self._scope.add(*(f"spare += {item} && !is_poison(&{item}, sizeof {item});" for item in items))
        return ["spare"]

    def _called(self) -> list[str]:
        self._scope.support.add("called_with")
        missing = [f"!is_called_with((void *){int(data)})" for data in self._check["with"]]
        return [_any_of(missing)]

    def _growth(self) -> list[str]:
        scope, check = self._scope, self._check
        body = scope.lines[self._loop_start :]
        scope.lines[self._loop_start :] = [f"  {text}" if text else "" for text in body]
        scope.add("}", f"double growth = ({_GAUGES[check['gauge']][1]} - before) / ITERATIONS;")
        report = c_text.string(_format(check["of"]) + " grows by %.1f an iteration\n")
        scope.add(f"printf({report}, growth);")
        scope.add(f"// In the recorded run it was {float(check['rate']):.1f}.")
        return [f"growth > {float(check['rate']) / 2:g}"]
