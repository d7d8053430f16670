"""The coverage ledger as the page holds it. web/ledger.js reads it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from urcts.report import ledger, untestable
from urcts.report.page_evidence import Json
from urcts.report.runs import Placed
from urcts.report.strings import Strings
from urcts.report.wording import plain
from urcts.results.model import Case, Statement
from urcts.results.score import returned
from urcts.results.text import line


class _Ledgers:
    def __init__(self, strings: Strings) -> None:
        self.headers: list[list[list[Any]]] = []
        self._statements: list[Sequence[Statement]] = []
        self._strings = strings
        self._reasons = untestable.load()

    def _header_row(self, entry: ledger.Entry) -> list[Any]:
        reason = next((each.reason for each in self._reasons.matching(entry.function, entry.text)), "")
        texts = [entry.key, entry.function, ledger.KIND_LABELS[entry.kind], plain(entry.text), reason]
        return [*self._strings.each(texts), entry.experimental]

    def of(self, statements: Sequence[Statement], cases: Iterable[Case]) -> Json:
        """The columns of one release share its header, and differ in their states."""
        entries = ledger.entries(statements, cases, self._reasons)
        if statements not in self._statements:
            self._statements.append(statements)
            self.headers.append([self._header_row(entry) for entry in entries])
        states = [ledger.STATES.index(entry.state) for entry in entries]
        return {"header": self._statements.index(statements), "states": states}


def _unlisted(placed: Sequence[Placed]) -> list[Json]:
    found = defaultdict(list)
    for index, each in enumerate(placed):
        if runtime := each.column.runtime:
            for code in ledger.unlisted_codes([(runtime.codes, each.column.cases.values())]):
                found[line(code.function), line(code.code)].append(index)
    return [{"function": name, "code": code, "columns": found[name, code]} for name, code in sorted(found)]


def pack(placed: Sequence[Placed], strings: Strings) -> Json:
    ledgers, columns = _Ledgers(strings), []
    for each in placed:
        runtime, cases = each.column.runtime, each.column.cases.values()
        codes = [[strings(name), strings.each(sorted(own))] for name, own in returned(cases).items()]
        columns.append(ledgers.of(runtime.statements if runtime else [], cases) | {"returned": codes})
    newest = ledger.fullest(each.column.runtime for each in placed if each.column.runtime)
    return {
        "columns": columns,
        "all": ledgers.of(newest, (case for each in placed for case in each.column.cases.values())),
        "headers": ledgers.headers,
        "states": [
            [state, ledger.STATE_LABELS[state], ledger.STATE_MEANINGS[state]] for state in ledger.STATES
        ],
        "unlisted": _unlisted(placed),
    }
