"""Groups failures into causes, for every output alike. docs/report.md gives the rules."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from urcts.results.acceptance import UNSTEADY
from urcts.results.blame import (
    COMMAND,
    EITHER,
    NOTHING,
    TOO_EARLY,
    WRONG_ANSWER,
    WRONG_BYTES,
    Finding,
    Signature,
    findings,
    unlabelled,
)
from urcts.results.model import Case
from urcts.results.text import counted

#: So many calls, or queries, that fail one check in one way share the faulty code. Two may be two bugs.
_SHARED = 3
#: Nobody reads so many bytes in a debugger.
_MUCH_MEMORY = 1 << 16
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
    doubts = case.stability in UNSTEADY, finding.follows is not None
    obstacles = finding.steps is None, failure.when is not None, not failure.meaning, bool(case.layers)
    sizes = (step.get("size") for step in case.trace if step.get("op") == "host")
    is_large = any(isinstance(size, int) and size > _MUCH_MEMORY for size in sizes)
    return *doubts, *obstacles, is_large, finding.steps or 0, case.key, finding.index


def _roots(found: list[Finding]) -> dict[Finding, Finding]:
    """For each, the finding whose cause it has: itself, an earlier one of its case, or that of its set-up."""
    by_place = {(id(each.case), each.index): each for each in found}
    leaders = [each for each in found if (id(each.case), each.follows) not in by_place]
    roots = {each: each for each in leaders} | _in_set_up(leaders)
    own = [each for each in leaders if roots[each] is each]
    settled = _settled(own)
    roots = {each: settled.get(root, root) for each, root in roots.items()}
    # What also shows alone needs no earlier failure.
    alone = {each.signature: roots[each] for each in own if not _is_vague(each.signature)}
    for each in found:
        if each not in roots:
            assert each.follows is not None
            roots[each] = alone.get(each.signature) or roots[by_place[id(each.case), each.follows]]
    return roots


def _is_vague(signature: Signature) -> bool:
    return signature.kind == WRONG_BYTES and not signature.damage


def _may_mean(signature: Signature, other: Signature) -> bool:
    """The other one says more of the same failure: which of the calls, what pattern, what stack, or why."""
    if other == signature or other.call not in (signature.call, *signature.call.split(EITHER)):
        return False
    if signature.damage == NOTHING and other.kind == TOO_EARLY:
        return signature.advice == other.advice
    filled = signature._replace(
        call=other.call, frames=signature.frames or other.frames, damage=signature.damage or other.damage
    )
    return filled == other


def _settled(found: list[Finding]) -> dict[Finding, Finding]:
    """One that leaves something open goes with the only other that it may mean."""
    shown: dict[str, dict[tuple[Signature, int], Finding]] = defaultdict(dict)
    for each in found:
        shown[each.signature.call].setdefault((each.signature, each.few_bytes), each)
    settled: dict[Finding, Finding] = {}
    # Those that say most come first, so that the others see where they have gone.
    for each in sorted(found, key=lambda each: (EITHER in each.signature.call, not each.signature.damage)):
        calls = {each.signature.call, *each.signature.call.split(EITHER)}
        near = (other for call in calls for other in shown[call].values())
        meant = [other for other in near if _may_mean(each.signature, other.signature)]
        for fitting in meant, [other for other in meant if other.few_bytes == each.few_bytes]:
            roots = {root.signature: root for root in (settled.get(other, other) for other in fitting)}
            if len(roots) == 1:
                [settled[each]] = roots.values()
    return settled


def _marks(finding: Finding) -> tuple[str, int]:
    """What it has in common with any other failure that one faulty call leaves."""
    kind = finding.signature.kind
    return kind if finding.failure.size or kind == TOO_EARLY else finding.signature.damage, finding.few_bytes


def _explains(witness: Finding, finding: Finding) -> bool:
    """The witness has the same damage, and does without the call that the finding blames."""
    (seen, seen_bytes), (damage, few_bytes) = _marks(witness), _marks(finding)
    if seen_bytes != few_bytes or witness.signature.advice != finding.signature.advice:
        return False
    if witness.signature.call == finding.signature.call:
        return False
    if witness.signature.call not in witness.suspects & finding.suspects:
        return False
    if not damage:
        # A few wrong bytes in no pattern lie where the command had nothing to do.
        return bool(seen and few_bytes)
    return (
        seen == damage
        and finding.signature.call not in witness.suspects
        and witness.suspects < finding.suspects
    )


def _in_set_up(found: list[Finding]) -> dict[Finding, Finding]:
    """A call is innocent if cases without it explain all of its damage. A call that both make is at fault."""
    witnesses: dict[object, Finding] = {}
    moved: dict[Finding, Finding] = {}
    suspected = [each for each in found if each.suspects]
    for each in sorted(suspected, key=lambda each: (not _marks(each)[0], len(each.suspects), each.signature)):
        if witness := next((other for other in witnesses.values() if _explains(other, each)), None):
            moved[each] = witness
        else:
            witnesses.setdefault((each.signature, each.few_bytes, each.suspects), each)
    guilty = {each.signature.call for each in witnesses.values() if each.signature.damage}
    return {
        each: witness
        for each, witness in moved.items()
        if each.signature.kind != WRONG_BYTES or each.signature.call not in guilty
    }


def _family(finding: Finding) -> str:
    """The key that it has if enough calls like its own fail the same check in the same way."""
    call, query, kind, frames, advice, _ = finding.signature
    if kind == WRONG_BYTES and finding.case.peers and COMMAND.match(call):
        return _key(kind, "between devices", advice)
    # Any bug may leave wrong bytes or a wrong answer, so those say nothing of shared code.
    if kind in (WRONG_BYTES, WRONG_ANSWER) or not (stem := _OBJECT.match(call)):
        return ""
    if frames:
        return _key(kind, frames)
    if query:
        family = call if "expected SUCCESS" in finding.check else "query"
    else:
        family = "command" if COMMAND.match(call) else stem[0]
    size = sorted((unit, round(math.log2(n))) for unit, n in finding.failure.size.items() if 0 < n < math.inf)
    return _key(family, kind if kind == TOO_EARLY else finding.check, kind, size, advice)


def _shared(found: list[Finding]) -> dict[Finding, str]:
    """The keys of the findings whose family is large enough."""
    # What shows on one device has nothing to do with the second.
    alone = {each.signature for each in found if each.signature.kind == WRONG_BYTES and not each.case.peers}
    families = {each: key for each in found if each.signature not in alone and (key := _family(each))}
    sizes = Counter(key for key, _ in {(key, each.signature) for each, key in families.items()})
    return {each: key for each, key in families.items() if sizes[key] >= _SHARED}
