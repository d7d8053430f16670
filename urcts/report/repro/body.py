"""The steps of a replay as the statements of `main`."""

import re

from urcts.report.repro import c_text, values
from urcts.report.repro.c_text import Unreplayable
from urcts.report.repro.library import DRIVERS
from urcts.report.repro.replay import Replay
from urcts.report.repro.scope import Scope, Variable
from urcts.report.repro.steps import FOUND, answers, argument, awaited, is_query, query, question, uses
from urcts.report.repro.verdict import Verdict
from urcts.results.model import Case, Step


def _wish(step: Step, parameter: str) -> str:
    """An answer is named after its query."""
    asked = query(step).partition("_INFO_")[2].lower()
    return asked if parameter == "pPropValue" and asked.isidentifier() else parameter


class Body:
    def __init__(self, case: Case, replay: Replay, blobs: dict[str, str], old_backend_names: bool) -> None:
        self._case, self._replay = case, replay
        self._backend_prefix = "UR_ADAPTER_BACKEND_" if old_backend_names else "UR_BACKEND_"
        steps = replay.steps.values()
        self.scope = Scope(blobs, (name for step in steps for name in answers(step)))
        self._used = {name for step in steps for name in uses(step)} | uses({"op": "", "check": replay.check})
        self._subjects = {place["step"] for place in replay.places}
        self._verdict = Verdict(self.scope, replay)
        #: Host memory that nothing has had the chance to write.
        self._poisoned: set[str] = set()

    def write(self) -> None:
        for index, step in self._replay.steps.items():
            self._verdict.before(index)
            self._step(index, step)
            self._poisoned -= uses(step)
        self._verdict.conclude()

    def _step(self, index: int, step: Step) -> None:
        scope = self.scope
        match step["op"]:
            case "device" if "device" not in scope.variables:
                self._device(step)
            case "call":
                self._call(index, step)
            case "host":
                name = scope.name_for(step["ref"])
                scope.gap()
                scope.host_memory(name, step["size"], step["alignment"])
                scope.variables[step["ref"]] = Variable(name, "uint8_t *")
                self._poisoned.add(step["ref"])
                scope.add(*([] if step["ref"] in self._used else [f"(void){name};"]))
            case "store":
                place = values.bytes_pointer(scope, step["at"])
                scope.store(place, step["data"], step["at"]["ref"] in self._poisoned)
            case "hold":
                self._hold(step)
            case "failed_event" if self._case.backend == "opencl":
                name, context = scope.name_for(step["ref"]), values.expression(scope, step["context"], "", "")
                scope.support.add("failed_event")
                scope.add(f"ur_event_handle_t {name} = failed_event({context});")
                scope.variables[step["ref"]] = Variable(name, "ur_event_handle_t")
            case "let_go":
                scope.add(f"let_go({self._verdict.hold(step['ref'])});")
            case "let_go_after":
                wait = round(1000 * step["seconds"])
                scope.add(
                    f"{self._verdict.hold(step['ref'])}->milliseconds_left = {wait}; // then a thread lets go"
                )
            case "pause":
                scope.support.add("sleep_for")
                seconds = c_text.number(max(0.1, step["seconds"]))
                scope.add(f"sleep_for({seconds}); // time for the device to do what it will")
            case "device" | "source" | "compare" | "loop":
                pass
            case _:
                raise Unreplayable("the trace holds a step of an unknown kind")

    def _device(self, step: Step) -> None:
        scope = self.scope
        if self._case.layers:
            scope.add("ur_loader_config_handle_t config = NULL;", "CHECK(urLoaderConfigCreate(&config));")
            for layer in self._case.layers:
                scope.add(f"CHECK(urLoaderConfigEnableLayer(config, {c_text.string(layer)}));")
        scope.add(f"CHECK(urLoaderInit(0, {'config' if self._case.layers else 'NULL'}));")
        backend = c_text.enumerators(self._backend_prefix + step["backend"].upper())
        indices = (
            f"/*platform=*/{c_text.number(step['platform'])}, /*device=*/{c_text.number(step['device'])}"
        )
        scope.add(f"find_device({backend}, {indices});", "")
        scope.support.add("find_device")
        scope.variables.update({name: Variable(name, f"ur_{name}_handle_t") for name in FOUND})

    def _hold(self, step: Step) -> None:
        scope = self.scope
        if self._case.backend not in DRIVERS:
            raise Unreplayable("a C program cannot hold an event on this backend")
        name = scope.name_for(step["ref"])
        context = values.expression(scope, step["context"], "", "context")
        known = {"ref": "device"} if "device" in scope.variables else None
        device = values.expression(scope, step.get("device") or known, "", "device")
        scope.support.add("hold")
        scope.gap()
        call = f"hold_event({context}, {device});"
        scope.add(f"Hold *{name} = {call}" if step["ref"] in self._used else call)
        scope.variables[step["ref"]] = Variable(f"{name}->event", "ur_event_handle_t")

    def _length_of_text(self, index: int, step: Step) -> str | None:
        """The variable that holds the size of the string that is judged here. A fix may change that size."""
        check = self._replay.check
        if index != check.get("step") or not isinstance(check.get("observed"), dict):
            return None
        for (at, name), made in reversed(self._verdict.outputs.items()):
            asked = self._replay.steps[at]
            is_size = name == "pPropSizeRet" and not made.is_array and question(asked) == question(step)
            if is_size and argument(asked, name).get("values") == [argument(step, "propSize")]:
                return made.name
        return None

    def _arguments(self, index: int, step: Step) -> list[str]:
        subject, spelt = index in self._subjects, []
        length = self._length_of_text(index, step)
        for name, declared, value in step["args"]:
            ctype = c_text.ctype(declared)
            if length and name == "propSize":
                spelt.append(length)
                continue
            if length and name == "pPropValue":
                made = self._verdict.outputs[index, name] = values.text_output(
                    self.scope, _wish(step, name), length
                )
                spelt.append(made.name)
                continue
            if isinstance(value, dict) and "out" in value:
                guarded = (index, name) in self._replay.overrun
                made = values.output(self.scope, value, _wish(step, name), subject, guarded)
                self._verdict.outputs[index, name] = made
                spelt.append(values.pass_output(made, ctype))
                continue
            text = values.expression(self.scope, value, ctype, name)
            is_count = name.lower().startswith("num") or name.endswith("Count")
            literal = isinstance(value, int | float) and (subject or not is_count)
            spelt.append(
                f"/*{c_text.identifier(name)}=*/{text}" if literal or (subject and value is None) else text
            )
        return spelt

    def _call(self, index: int, step: Step) -> None:
        scope, function = self.scope, c_text.function(step["fn"])
        subject = index in self._subjects
        polled = None if subject or self._replay.check["kind"] == "growth" else awaited(step)
        if polled:
            scope.support.add(f"poll_{polled}")
            handle = values.expression(scope, step["args"][0][2], "", polled)
            scope.add(f"poll_until_{'complete' if polled == 'event' else 'empty'}({handle});")
            return
        start = len(scope.lines)
        arguments = self._arguments(index, step)
        follows_its_memory = start and re.match(
            r"uint8_t \*|mem|fill_|//|for |  if |    before", scope.lines[start - 1]
        )
        if (
            (subject or len(scope.lines) > start)
            and start
            and scope.lines[start - 1]
            and not follows_its_memory
        ):
            scope.lines.insert(start, "")
        gives = not is_query(step) and self._used.intersection(answers(step))
        if subject and self._verdict.takes_result(index):
            scope.add(*c_text.wrapped(f"ur_result_t result = {function}(", arguments, ");"))
        elif step["result"] == "SUCCESS" and (gives or index not in self._replay.disputed):
            scope.add(*c_text.wrapped(f"CHECK({function}(", arguments, "));"))
        else:
            scope.add(*c_text.comment(f"In the recorded run this gave {step['result'] or 'no result'}."))
            scope.add(*c_text.wrapped(f"{function}(", arguments, ");"))
