"""Groups failures into causes, for every output alike. docs/causes.md gives the rules."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from urcts.results.blame import (
    COMMAND,
    EITHER,
    TOO_EARLY,
    WRONG_ANSWER,
    WRONG_BYTES,
    Finding,
    findings,
    unlabelled,
)
from urcts.results.model import Case
from urcts.results.text import counted

#: So many calls, or queries, that fail one check in one way share the faulty code. Two may be two bugs.
_SHARED = 3
_OBJECT = re.compile(r"urUSM|ur[A-Z]+[a-z]*")


@dataclass(eq=False)
class Cause:
    """Failures that one defect explains, as far as the results can tell."""

    #: The id of the entry that accepts them, or else eight hex digits that are the same in every run.
    key: str
    #: The best example first.
    findings: list[Finding]
    #: Those of them that are here through another one: they follow from it, or suffer from it in set-up.
    consequences: frozenset[Finding] = frozenset()

    @property
    def example(self) -> Finding:
        return self.findings[0]

    @property
    def is_new(self) -> bool:
        """It fails the gate: it breaks a must, and no entry accepts it."""
        return not self.example.failure.deviation and not self.example.signature.advice

    @cached_property
    def cases(self) -> list[Case]:
        """Each once, the example's first."""
        return list({id(each.case): each.case for each in self.findings}.values())

    @cached_property
    def calls(self) -> list[str]:
        """The entry points at fault."""
        return sorted({each.signature.call for each in self.findings if each not in self.consequences} - {""})

    @property
    def title(self) -> str:
        """The example's symptom, with its labels and values only if all failures have them."""
        failure = self.example.failure
        if all(each.failure.text == failure.text for each in self.findings):
            return failure.text
        return unlabelled(failure.symptom)

    @property
    def place(self) -> str:
        """The call at fault, in words that follow a noun. Empty if there is none."""
        call = self.example.signature.call
        others = len(set(self.calls) - {call})
        return call and f"in {call}" + (f" and {counted(others, 'other call')}" if others else "")

    @property
    def caption(self) -> str:
        """The title, with the place if that says more."""
        is_named = all(call in self.title for call in self.calls)
        return self.title if is_named else f"{self.title} ({self.place})"


def causes(cases: Iterable[Case]) -> list[Cause]:
    """Of judged cases, the commonest first. Each failure is in exactly one.

    It is cheap enough to call on each case as it ends. The other cases of its device may later join that
    case's causes to others, and `named` still finds them by the keys that they had.
    """
    by_device: dict[str, list[Finding]] = defaultdict(list)
    for case in cases:
        if case.failures:
            by_device[case.device] += findings(case)
    groups, consequences = defaultdict(list), set()
    for found in by_device.values():
        new = [each for each in found if not each.failure.deviation]
        roots = _roots(new)
        shared = _shared([each for each in new if roots[each] is each])
        for each in found:
            root = roots.get(each, each)
            groups[each.failure.deviation or shared.get(root) or _key(root.signature)].append(each)
            if root is not each:
                consequences.add(each)
    grouped = [
        Cause(
            key,
            sorted(members, key=lambda each: (each in consequences, _bulk(each))),
            frozenset(consequences.intersection(members)),
        )
        for key, members in groups.items()
    ]
    return sorted(grouped, key=lambda cause: (-len(cause.cases), cause.title, cause.key))


def named(cases: Sequence[Case], key: str) -> Cause | None:
    """The cause with this key, or the failures that had it in a part of the run or before their entry."""
    grouped = causes(cases)
    if exact := next((cause for cause in grouped if cause.key == key), None):
        return exact
    found = [
        each for cause in grouped for each in cause.findings if key in (_key(each.signature), _family(each))
    ]
    return Cause(key, sorted(found, key=_bulk)) if found else None


def _key(*facts: object) -> str:
    plain = [tuple(fact) if isinstance(fact, tuple) else fact for fact in facts]
    return hashlib.sha256(ascii(plain).encode()).hexdigest()[:8]


def _bulk(finding: Finding) -> tuple[object, ...]:
    """Least for the best example: a steady one that a short program can repeat, in a case of one setting."""
    case, failure = finding.case, finding.failure
    doubts = case.stability in ("flaky", "order_dependent"), finding.follows is not None
    obstacles = finding.steps is None, failure.when is not None, not failure.meaning
    return *doubts, *obstacles, finding.steps or 0, case.key, finding.index


def _roots(found: list[Finding]) -> dict[Finding, Finding]:
    """For each, the finding whose cause it has: itself, an earlier one of its case, or that of its set-up."""
    by_place = {(id(each.case), each.index): each for each in found}
    leaders = [each for each in found if (id(each.case), each.follows) not in by_place]
    roots = {each: each for each in leaders} | _in_set_up(leaders)
    own = [each for each in leaders if roots[each] is each]
    settled = _settled(own)
    roots = {each: settled.get(root, root) for each, root in roots.items()}
    # What also shows alone needs no earlier failure.
    alone = {each.signature: roots[each] for each in own}
    for each in found:
        if each not in roots:
            assert each.follows is not None
            roots[each] = alone.get(each.signature) or roots[by_place[id(each.case), each.follows]]
    return roots


def _settled(found: list[Finding]) -> dict[Finding, Finding]:
    """Of several calls that may be at fault, it is the only one that fails in that way by itself."""
    by_signature = {each.signature: each for each in found}
    settled = {}
    for each in found:
        options = (each.signature._replace(call=call) for call in each.signature.call.split(EITHER))
        shown = [by_signature[option] for option in options if option in by_signature]
        if EITHER in each.signature.call and len(shown) == 1:
            settled[each] = shown[0]
    return settled


def _damage(finding: Finding) -> str:
    return re.sub(r"[\d,]+| bytes?", "", finding.failure.meaning) or finding.signature.kind


def _in_set_up(found: list[Finding]) -> dict[Finding, Finding]:
    """Where a case without the blamed call shows the same damage, a call that both make is at fault."""
    witnesses: dict[tuple[object, frozenset[str], str], Finding] = {}
    moved: dict[Finding, Finding] = {}
    for each in sorted(found, key=lambda each: (len(each.suspects), each.signature)):
        if not each.suspects:
            continue
        damage, call = (_damage(each), each.signature.advice), each.signature.call
        for (seen, suspects, other), witness in witnesses.items():
            if seen == damage and other in suspects and call not in suspects and suspects < each.suspects:
                moved[each] = witness
                break
        else:
            witnesses.setdefault((damage, each.suspects, call), each)
    return moved


def _family(finding: Finding) -> str:
    """The key that it has if enough calls like its own fail the same check in the same way."""
    call, query, kind, frames, advice = finding.signature
    # Two bugs that both leave "wrong bytes" of no known pattern have nothing to be told apart by.
    is_vague = kind == WRONG_BYTES and WRONG_BYTES in finding.check and not finding.failure.meaning
    if is_vague or kind == WRONG_ANSWER or not (stem := _OBJECT.match(call)):
        return ""
    if frames:
        return _key(kind, frames)
    if query:
        family = call if "expected SUCCESS" in finding.check else "query"
    else:
        family = "command" if COMMAND.match(call) else stem[0]
    size = sorted((unit, round(math.log2(n))) for unit, n in finding.failure.size.items() if 0 < n < math.inf)
    return _key(family, kind if kind == TOO_EARLY else finding.check, _damage(finding), size, advice)


def _shared(found: list[Finding]) -> dict[Finding, str]:
    """The keys of the findings whose family is large enough."""
    families = {each: key for each in found if (key := _family(each))}
    sizes = Counter(key for key, _ in {(key, each.signature) for each, key in families.items()})
    return {each: key for each, key in families.items() if sizes[key] >= _SHARED}
