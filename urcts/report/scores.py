"""Verdicts and scores as text, Markdown and JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from urcts.results.columns import Column, columns
from urcts.results.model import Results
from urcts.results.score import Part, Score, Standing, standing
from urcts.results.text import line, markdown_table

FORMAT = 1


class Scored(NamedTuple):
    """One device of one run."""

    #: Its slug, or what tells it from another column with that slug.
    label: str
    adapter: str
    #: Which build of UR it ran on.
    runtime: str
    standing: Standing

    @property
    def name(self) -> str:
        return line(self.label, 200) + " (emulated)" * self.standing.emulated


def of_column(label: str, column: Column, results: Results) -> Scored:
    runtime = column.runtime.description if column.runtime else ""
    return Scored(label, column.device.adapter, runtime, standing(column, results))


def of_results(results: Results) -> list[Scored]:
    return [of_column(column.device.slug, column, results) for column in columns(results)]


def ranked(devices: Iterable[Scored]) -> list[Scored]:
    return sorted(devices, key=lambda each: each.standing.rank)


def percent(score: Score) -> str:
    return "none" if score.percent is None else f"{score.percent:.1f}%"


def _support(score: Score) -> str:
    return f"{score.supported} of {score.entry_points} entry points"


def _verdict(part: Part) -> str:
    return f"{part.verdict}: {part.reason}" if part.reason else part.verdict


def _parts(device: Scored) -> Iterator[tuple[str, Part]]:
    yield "core", device.standing.core
    if (part := device.standing.experimental).score.entry_points or part.failing_cases:
        yield "experimental", part


def as_text(devices: Iterable[Scored], areas: bool = False) -> list[str]:
    lines = []
    for device in ranked(devices):
        unscored = device.standing.unscored
        lines.append(f"  {device.name}" + f": no score, as {unscored}" * bool(unscored))
        for name, part in _parts(device):
            if not unscored:
                figures = f"score {percent(part.score)}, supports {_support(part.score)}"
                lines.append(f"    {name} {_verdict(part)}; {figures}")
            elif part.failing_cases:
                lines.append(f"    {name} {_verdict(part)}")
            if areas and not unscored:
                lines += [
                    f"      {line(area, 40):18}{percent(score):>7}  {_support(score)}"
                    for area, score in part.areas.items()
                ]
    return ["Conformance to the spec, where known deviations count as failures:", *lines] if lines else []


def as_markdown(devices: Iterable[Scored]) -> list[str]:
    rows = [
        [
            device.name,
            name,
            _verdict(part),
            percent(part.score),
            device.standing.unscored or _support(part.score),
        ]
        for device in ranked(devices)
        for name, part in _parts(device)
    ]
    table = markdown_table(["device", "API", "verdict", "score", "supports"], rows)
    return ["### Conformance", "", *table, ""] if rows else []


def as_json(devices: Iterable[Scored]) -> str:
    listed = [
        {"device": each.label, "adapter": each.adapter, "runtime": each.runtime}
        | msgspec.to_builtins(each.standing)
        for each in ranked(devices)
    ]
    return json.dumps({"urcts_scores": FORMAT, "devices": listed}, indent=1) + "\n"
