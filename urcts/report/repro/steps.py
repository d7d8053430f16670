"""What a step of a trace uses and gives."""

from collections.abc import Iterator
from typing import Any

from urcts.results.model import Step

#: The handles that a `device` step gives.
FOUND = ("adapter", "platform", "device")
_NAMING = ("host", "hold", "failed_event")


def nested(value: Any) -> Iterator[dict[str, Any]]:
    """Every form inside a value, apart from what its outputs held afterwards."""
    if isinstance(value, list):
        for item in value:
            yield from nested(item)
    elif isinstance(value, dict):
        yield value
        for key, item in value.items():
            if key == "fields":
                yield from nested(list(item.values()))
            elif not ("out" in value and key in ("values", "data")):
                yield from nested(item)


def argument(step: Step, parameter: str) -> Any:
    return next((value for name, _, value in step.get("args", ()) if name == parameter), None)


def query(step: Step) -> str:
    """The enumerator that a call asks for, or nothing."""
    asked = argument(step, "propName")
    return str(asked.get("name", "")) if isinstance(asked, dict) else ""


def question(step: Step) -> tuple[object, ...]:
    """What two queries share if they ask the same of the same objects."""
    return step.get("fn"), query(step), uses(step)


def is_query(step: Step) -> bool:
    """It changes nothing. `urAdapterGet` takes a reference."""
    return step["op"] == "call" and "Get" in step["fn"] and step["fn"] != "urAdapterGet"


def uses(step: Step) -> set[str]:
    own = step["ref"] if step["op"] in _NAMING else None
    return {form["ref"] for form in nested(step) if form.get("ref") not in (None, own)}


def answers(step: Step) -> list[str]:
    """The names of the objects in a step's outputs, new or not."""
    if step["op"] in _NAMING:
        return [step["ref"]]
    if step["op"] == "device":
        return list(FOUND)
    held = [item for form in nested(step.get("args")) for item in form.get("values", ())]
    return [name for item in held if isinstance(item, dict) and (name := item.get("new") or item.get("ref"))]


def awaited(step: Step) -> str | None:
    """`event` or `queue`, if this query saw that work had ended. The test may have polled for that."""
    held = (argument(step, "pPropValue") or {}).get("values") if query(step) else None
    if query(step) == "UR_EVENT_INFO_COMMAND_EXECUTION_STATUS" and held:
        return (
            "event"
            if isinstance(held[0], dict) and held[0].get("name") == "UR_EVENT_STATUS_COMPLETE"
            else None
        )
    return "queue" if query(step) == "UR_QUEUE_INFO_EMPTY" and held == [1] else None
