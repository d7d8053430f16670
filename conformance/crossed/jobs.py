"""The job that a setting describes: its shape, its operands and its further arguments."""

from dataclasses import replace

from conformance.crossed.dimensions import PATTERNS, SIZES
from conformance.support import shapes
from conformance.support.geometry import Layout, Shape, fill, line
from conformance.support.jobs import Job
from conformance.support.origins import kernel_from
from fixtures import LAUNCH


def _odd(geometry, size):
    """Nothing in it is a multiple of anything. None for a geometry whose rules forbid that."""
    if geometry is shapes.BOX:
        source, target = (
            Layout((x, y, 0), size // 8 - less, 4 * (size // 8 - less), total=size)
            for x, y, less in ((3, 1, 5), (5, 0, 1))
        )
        return Shape((size // 8 - 13, 3, 2), source, target)
    if geometry is shapes.ROWS:
        source, target = shapes.rows(3, size // 4 - 5, size), shapes.rows(6, size // 4 - 1, size)
        return Shape((size // 4 - 37, 3, 1), source, target)
    if geometry in (shapes.LINE, shapes.ITEMS, shapes.VARIABLE):
        return line(size - 67, 13, 29, total=size)
    return None


def _shape(command, setting):
    geometry, size, kind = command.geometry, SIZES[setting["size"]], setting["shape"]
    usual = geometry.usual(size, 0 if kind == "whole" else shapes.MARGIN)
    if geometry is shapes.FILL:
        unit = PATTERNS[setting["form"]]
        count = {"odd": (size // unit - 4) | 1, "least": 1}.get(kind, usual.width // unit)
        return fill(unit, count, 3 * unit if kind in ("odd", "least") else usual.target_start, total=size)
    odd = kind in ("odd", "least") and _odd(geometry, size)
    return replace(odd, unit=usual.unit, region=odd.region if kind == "odd" else (1, 1, 1)) if odd else usual


def _range(form, items):
    group = next(size for size in range(min(items, 64), 0, -1) if items % size == 0)
    dimensions = {"two_dimensions": 2, "three_dimensions": 3}.get(form, 1)
    ones = [1] * (dimensions - 1)
    return {
        "workDim": dimensions,
        "pGlobalWorkSize": [items, *ones],
        "pGlobalWorkOffset": None if form in ("no_offset", "two_dimensions") else [0] * dimensions,
        "pLocalWorkSize": [group, *ones] if form in ("local_size", "three_dimensions") else None,
    }


def job_for(objects, command, setting):
    """`setting` has every dimension."""
    job = Job(
        objects,
        command,
        _shape(command, setting),
        source=setting["source"],
        target=setting["target"],
        origins=(setting["source_origin"], setting["target_origin"]),
        whole=setting["shape"] == "whole",
        pinned="plain" not in (setting["source"], setting["target"]),
        blocks=setting["blocking"] == "yes",
        profiling=setting["profiling"] == "on",
    )
    if command.function == LAUNCH:
        job.arguments |= _range(setting["form"], job.shape.width)
        # A native kernel or program is that of one device, and UR does not say which.
        if setting["kernel"] != "from_binary" and setting["devices"] == "one":
            job.arguments["hKernel"] = kernel_from(objects, setting["kernel"], "blend.blend")
    elif setting["form"].isupper():
        job.arguments["advice" if "advice" in job.arguments else "flags"] = setting["form"]
    return job
