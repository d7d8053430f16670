"""The gate's programs. They are committed, so that no version of Python or Hypothesis changes them.

`python -m conformance.generated.corpus` appends programs until there are `COUNT`.
"""

from collections import Counter
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from conformance.generated.program import Program
from conformance.generated.schedule import HOLD, flattened, schedule

FILE = Path(__file__).with_name("corpus.jsonl")
COUNT = 22
_SEED, _CANDIDATES = 1, 1000
#: A program with more memory costs as much as all the others, so it is left to fuzz runs.
_LARGE = 1 << 20


@cache
def load():
    return msgspec.json.Decoder(Program).decode_lines(FILE.read_bytes())


def _exposures(call):
    """The ways in which the call, if it lost one dependency, would run ahead of a held event."""
    held = set(call.holding)
    if not call.waits and held & call.after:
        yield "behind its queue"
    for position, producer in enumerate(call.waits, call.padding[0]):
        others = call.implied.union(*({each} | each.after for each in call.waits if each is not producer))
        if held & ({producer} | producer.after) - others:
            last = position == len(call.waits) + sum(call.padding) - 1
            yield f"first {position == 0}, last {last}"
            yield f"far down the list {position > 16}"
            yield f"own queue {producer.queue == call.queue}"
            yield f"event {call.event}"
            yield from (f"exposed, {trait}" for trait in call.traits)


def _situations(program):
    found = set()
    for recorded in (False, True):
        for call in flattened(schedule(replace(program, recorded=recorded))):
            facts = [*call.traits, *_exposures(call), min(len(call.waits), 2)]
            if call.step:
                step = call.step
                facts += [
                    f"pattern {step.pattern_size}",
                    f"odd {step.region[0] % 2}",
                    f"deep {step.region[2] > 1}",
                ]
                facts += [f"long {step.region[0] > 4096}", f"far {step.places[0].x > 1 << 16}"]
            found |= {(call.function, fact) for fact in facts if call.function != HOLD}
    return found


def _is_large(program):
    return any(allocation.size > _LARGE for allocation in program.allocations)


def choose(candidates, count, kept=()):
    """Each program in turn is the one that adds most of what the earlier ones have seldom done."""
    situations = {program: _situations(program) for program in candidates if not _is_large(program)}
    seen = Counter(each for program in kept for each in _situations(program))
    chosen = list(kept)
    while len(chosen) < count:
        best = max(situations, key=lambda program: sum(0.25 ** seen[each] for each in situations[program]))
        seen.update(situations.pop(best))
        chosen.append(best)
    return chosen


if __name__ == "__main__":
    from conformance.generated.strategies import sample

    FILE.write_bytes(msgspec.json.Encoder().encode_lines(choose(sample(_SEED, _CANDIDATES), COUNT, load())))
