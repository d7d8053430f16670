"""An event's profiling stamps."""

from itertools import pairwise

from fixtures import Handle, Ur, UrError, check, current_spec, goes_without, unsupported

NAMES = list(current_spec().enums["ur_profiling_info_t"].members)


def stamps(ur: Ur, event: Handle) -> dict[str, int]:
    """The stamps that the adapter has, by name and earliest first. Each is optional."""
    found = {}
    for name in NAMES:
        try:
            found[name.removeprefix("COMMAND_")] = ur.query("urEventGetProfilingInfo", name, event)
        except UrError as error:
            if error.code != "UNSUPPORTED_ENUMERATION":
                raise
            goes_without(name)
    if not {"START", "END"} <= found.keys():
        unsupported("COMMAND_START", "the adapter gives no start and end of a command")
    return found


def expect_in_order(found: dict[str, int]) -> None:
    for (earlier, first), (later, second) in pairwise(found.items()):
        check(first <= second, f"{later} is before {earlier}", found)
