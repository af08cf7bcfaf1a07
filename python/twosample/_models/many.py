"""Several samples go to the core at once. Any other model faces its control one by one."""

from collections.abc import Hashable, Mapping
from contextlib import suppress

from twosample import _core
from twosample._boundary import ErrorRate
from twosample._call.options import Call
from twosample._encoding import labels
from twosample._encoding.samples import encode
from twosample._encoding.sides import Given
from twosample._models import dispatch
from twosample._models.reference import Reference
from twosample._models.sample import Model, Sample, given
from twosample._results.fields import TestResult, from_core
from twosample._results.many import ManyResult, many_from_core
from twosample._words import listed, printable, quoted

_REFERENCE = "the reference"


def run(data: object, by: object, control: object, rate: ErrorRate, call: Call) -> ManyResult:
    if not isinstance(rate, str):
        raise TypeError(f"error_rate must be a name, not {quoted(rate)}")
    _core.check_error_rate(printable(rate))
    sides = _sides(data, by)
    if isinstance(control, Reference):
        return _one_by_one(sides, control, None, rate, call)
    _core.check_sample_count(len(sides))
    label = None if control is None else _label_among(sides, control)
    if all(isinstance(side, Sample) for side in sides.values()):
        return _at_once(sides, label, rate, call)
    if label is None and len(sides) > 2:
        models = listed(sorted({type(side).__name__ for side in sides.values()}))
        raise ValueError(f"only samples can be pooled, and not {models}; name a control")
    label = next(iter(sides)) if label is None else label
    return _one_by_one(sides, sides.pop(label), label, rate, call)


def _sides(data: object, by: object) -> dict[Hashable, object]:
    if by is not None:
        each = labels.split(given("with by, the data", data), by).items()
        return {label: Sample(own.data, serial=own.serial, **own.companions) for label, own in each}
    if not isinstance(data, Mapping | list | tuple):
        raise TypeError(
            f"without by, data must be a dict or a list of samples, not a {type(data).__name__}; "
            "for one table, name its column of labels in by"
        )
    items = data.items() if isinstance(data, Mapping) else enumerate(data)
    return {
        label: side if isinstance(side, Model | Reference) else Sample(side)
        for label, side in items
    }


def _label_among(sides: Mapping[Hashable, object], control: object) -> Hashable:
    if not isinstance(control, Hashable):
        raise TypeError(f"control must be a label or a Reference, not a {type(control).__name__}")
    spellings = [control]
    with suppress(TypeError, ValueError):
        spellings.append(labels.as_read(control))
    for spelling in spellings:
        if spelling in sides:
            return next(label for label in sides if label is spelling or label == spelling)
    # A command line has only text.
    if isinstance(control, str) and (spelled := [own for own in sides if str(own) == control]):
        return spelled[0]
    raise ValueError(f"control is {quoted(control)}, but the labels are {listed(list(sides))}")


def _at_once(
    sides: Mapping[Hashable, object], control: Hashable, rate: ErrorRate, call: Call
) -> ManyResult:
    titled: dict[str, Given] = {}
    for label, side in sides.items():
        title = f"sample {quoted(label)}"
        # Long labels are cut, and may then read the same.
        title += f" (number {len(titled)})" if title in titled else ""
        titled[title] = given(title, side)
    encoded = encode(titled, raw=call.sees_raw_columns, paired=call.paired)
    samples = list(zip(map(printable, sides), encoded.samples, strict=True))
    place = None if control is None else list(sides).index(control)
    overview, found = _core.compare_many(samples, place, rate, call.options())
    tested = [label for index, label in enumerate(sides) if index != place]
    parts = [from_core(own, encoded.keys, encoder=encoded.encoder) for own in found]
    return many_from_core(overview, dict(zip(tested, parts, strict=True)), control)


def _one_by_one(
    sides: Mapping[Hashable, object], control: object, label: Hashable, rate: ErrorRate, call: Call
) -> ManyResult:
    if not sides:
        raise ValueError("there is no sample to compare with the control")
    name = _REFERENCE if label is None else printable(label)
    parts: dict[Hashable, TestResult] = {}
    for own, side in sides.items():
        call.become_one_of(len(sides), place=len(parts), names=(name, printable(own)))
        try:
            parts[own] = dispatch.run(control, side, call)
        except (TypeError, ValueError) as error:
            error.add_note(f"This was {quoted(own)} (b) against {name} (a).")
            raise
    rows = [
        (
            part.names[1],
            part.sizes[1],
            part.pvalue,
            part.smallest_pvalue if part.enumerated else 0.0,
            part.moved,
            part.findings[0].text if part.findings else None,
        )
        for part in parts.values()
    ]
    first = next(iter(parts.values()))
    return many_from_core(_core.overview(rows, name, rate, first.alpha, first.seed), parts, label)
