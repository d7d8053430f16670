"""The coverage ledger: what became of each thing that the header says. docs/spec-change.md describes it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, get_args

from msgspec import Struct

from urcts.report.untestable import Reasons, Untestable
from urcts.results.model import Case, Results, Runtime, Statement
from urcts.results.score import worked
from urcts.spec.model import Spec, is_experimental

State = Literal["run", "never_worked", "layer_only", "unsupported", "skipped", "untestable", "untested"]
#: Best first.
STATES: tuple[State, ...] = get_args(State)

STATE_LABELS: dict[State, str] = {
    "run": "tested and run here",
    "never_worked": "called, and never succeeded",
    "layer_only": "layer only",
    "unsupported": "tested, unsupported here",
    "skipped": "tested, skipped here",
    "untestable": "untestable",
    "untested": "untested",
}
STATE_MEANINGS: dict[State, str] = {
    "run": "A case names it, and really called its function. The case may have failed.",
    "never_worked": "The same, but no call of that function succeeded.",
    "layer_only": "The device lacks the feature, and only the validation layer answered.",
    "unsupported": "A case names it, but the device lacks the feature.",
    "skipped": "A case names it, but was skipped, was not run, or failed before it reached the function.",
    "untestable": "No case names it, and a reason is on file.",
    "untested": "No case of these results names it.",
}
#: The kinds that the ledger accounts for. A function's brief stands for the function.
KIND_LABELS = {
    "brief": "entry point",
    "expression": "condition in C",
    "prose": "condition in words",
    "query": "query",
    "details": "details",
    "field": "field of a struct",
    "unread": "unread",
}


class Entry(Struct):
    key: str
    function: str
    experimental: bool
    kind: str
    text: str
    state: State
    #: How many results have that state.
    cases: int
    #: Why it is untestable.
    reason: str


class UnlistedCode(Struct):
    """A code that a function returned although the header does not list it there."""

    function: str
    code: str
    devices: list[str]
    #: The id of one case that saw it.
    example: str


class Ledger(Struct):
    entries: list[Entry]
    unlisted_codes: list[UnlistedCode]
    #: Reasons that match no statement of this header.
    unused_reasons: list[Untestable]


def statements_of(spec: Spec) -> list[Statement]:
    return [Statement(statement.key, statement.text, statement.kind) for statement in spec.all_statements()]


def fullest(runtimes: Iterable[Runtime]) -> list[Statement]:
    """The statements of the header with the most entry points, which is the newest."""
    headers = [runtime.statements for runtime in runtimes]
    return max(headers, key=lambda header: sum(s.kind == "brief" for s in header), default=[])


def _function(key: str) -> str:
    return key.partition("/")[0]


def _state(case: Case, function: str) -> State:
    """What one case shows about a function that it claims."""
    if case.status == "unsupported":
        return "unsupported"
    if case.status in ("skipped", "not_run"):
        return "skipped"
    if function in case.called:
        return "layer_only" if case.layer_only else "run"
    # A case that passes without the call tests nothing of it.
    return "untested" if case.status == "passed" else "skipped"


def _never_met(case: Case, statement: Statement) -> bool:
    """A case that passed without getting a C condition's code did not bring that condition about."""
    if statement.kind != "expression" or case.status != "passed":
        return False
    function, _, rest = statement.key.partition("/returns/")
    return rest.partition("/")[0] not in case.called.get(function, [])


def _claims(cases: Sequence[Case]) -> Counter[tuple[str, State]]:
    claims: Counter[tuple[str, State]] = Counter()
    working = worked(cases)
    for case in cases:
        keys = {f"{function}/brief" for function in case.entry_points}
        keys.update(statement.key for statement in case.statements if not _never_met(case, statement))
        for key in keys:
            state = _state(case, _function(key))
            claims[key, "never_worked" if state == "run" and _function(key) not in working else state] += 1
        claims.update((key, "run") for key in case.fields)
    return claims


def _entry(statement: Statement, claims: Counter[tuple[str, State]], reasons: Reasons) -> Entry:
    key, function = statement.key, _function(statement.key)
    entry = Entry(
        key,
        function,
        is_experimental(function) or "_exp_" in function,
        statement.kind,
        statement.text,
        "untested",
        0,
        "",
    )
    for state in STATES[: STATES.index("untestable")]:
        if (key, state) in claims:
            entry.state, entry.cases = state, claims[key, state]
            return entry
    if matching := reasons.matching(function, statement.text):
        entry.state, entry.reason = "untestable", matching[0].reason
    return entry


def entries(statements: Sequence[Statement], cases: Iterable[Case], reasons: Reasons) -> list[Entry]:
    claims = _claims(list(cases))
    return [_entry(statement, claims, reasons) for statement in statements if statement.kind in KIND_LABELS]


def cases_by_header(results: Results) -> Iterator[tuple[dict[str, list[str]], list[Case]]]:
    """The codes that each header lists, with the cases that ran against it."""
    for runtime in results.runtimes:
        slugs = {device.slug for device in results.devices if device.runtime == runtime.id}
        yield runtime.codes, [case for case in results.cases if case.device in slugs]


def unlisted_codes(runs: Iterable[tuple[Mapping[str, list[str]], Iterable[Case]]]) -> list[UnlistedCode]:
    """`runs` pairs cases with the codes that their header lists for each function."""
    seen: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for listed, cases in runs:
        for case in cases:
            for function, codes in case.called.items():
                for code in codes:
                    if function in listed and code not in listed[function]:
                        seen[function, code].append(case)
    return [
        UnlistedCode(function, code, sorted({case.device for case in cases}), cases[0].id)
        for (function, code), cases in sorted(seen.items())
    ]


def unused_reasons(statements: Sequence[Statement], reasons: Reasons) -> list[Untestable]:
    used = {entry for s in statements for entry in reasons.matching(_function(s.key), s.text)}
    return [entry for entry in reasons.entries if entry not in used]
