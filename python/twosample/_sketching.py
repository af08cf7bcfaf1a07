"""The sketch test on data that are never converted whole. Only a pilot and sums travel."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from twosample import _arrays, _core, _options, _tables
from twosample._columns import Table
from twosample._encoder import Encoder
from twosample._models import Sample
from twosample._pieces import Pieces, Watch

Fields = dict[str, Any]
# The columns' keys, and the result.
Outcome = tuple[Sequence[Hashable], Fields]

# Arrays this small can be converted before the core has looked at their size.
_FEW_CELLS = 10**7
# The rows of each side that the encoder sees, at the least.
_GLIMPSE = 128


def attempt(
    sides: dict[str, Sample], call: Fields, otherwise: Callable[[dict[str, Sample]], Outcome]
) -> Outcome:
    """Sketch the sides, or hand them to `otherwise` if the core would not."""
    samples, watch = list(sides.values()), Watch(call)
    arrays = [s.data for s in samples if isinstance(s.data, np.ndarray) and s.data.ndim]
    small = len(arrays) == 2 and all(array.size < _FEW_CELLS for array in arrays)
    if small and not _core.SketchPlan.applies(list(map(len, arrays)), 1, True, call):
        return otherwise(sides)
    pieces = [Pieces(title, side.data, watch) for title, side in sides.items()]
    headers = _tables.matched(samples, [side.header for side in pieces])
    sizes = list(map(len, pieces))
    independent = all(side.groups is None and side.strata is None for side in samples)
    if not (
        independent and _core.SketchPlan.applies(sizes, len(headers[0].keys), independent, call)
    ):
        _core.check_sample_sizes(sizes, len(headers[0].keys), call)
        read = zip(sides.items(), pieces, strict=True)
        return otherwise({title: replace(side, data=own.whole()) for (title, side), own in read})

    if not headers[0].keys:
        raise ValueError(f"{headers[0].title} has no columns")
    seed = _options.seed(np.random.default_rng()) if call["seed"] is None else call["seed"]
    quiet = call | {"seed": seed, "progress": None}
    chosen = _core.SketchPlan.pilot_rows(sizes, quiet)
    pilot, encoder = _read_pilot(pieces, headers, chosen)
    rows = np.concatenate([encoder.rows(table, learn=True) for table in pilot])
    # An infinity is left for the sketch itself to report, with its true row.
    plan = _Plan(encoder, encoder.describe(np.where(np.isinf(rows), np.nan, rows)), sizes, quiet)
    sums = 0
    for index, (side, header) in enumerate(zip(pieces, headers, strict=True)):
        # Dask keeps the cores busy with one partition each.
        sketch = partial(plan.sketch, index, header.keys, 1 if side.lazy else call["workers"])
        sums += side.total(
            sketch,
            (0.99 * sum(sizes[:index]) / sum(sizes), 0.99 * sum(sizes[: index + 1]) / sum(sizes)),
        )
    fields = plan.core.test(np.asarray(sums), quiet)
    watch.report(1)
    return encoder.keys, fields


def _read_pilot(
    pieces: Sequence[Pieces], headers: Sequence[Table], chosen: Sequence[Sequence[int]]
) -> tuple[list[Table], Encoder]:
    """The chosen rows of each side, and an encoder that is fitted to them."""
    pilot: list[Table] = []
    glimpses: list[Table] = []
    for side, header, rows in zip(pieces, headers, chosen, strict=True):
        matched = partial(replace, keys=header.keys)
        pilot += map(matched, [header.take([]), *side.take(rows)])
        # Only values show the precision of objects, and the pilot may hold none from a small side.
        first = range(min(len(side), _GLIMPSE))
        if len(rows) < len(first):
            glimpses += map(matched, side.take(first))
    seen = pilot + glimpses
    return pilot, Encoder(seen, coarsest_of=len(seen))


@dataclass
class _Plan:
    """What a worker needs to rebuild the core's plan."""

    encoder: Encoder
    pilot: Fields = field(repr=False)
    sizes: list[int]
    call: Fields

    @cached_property
    def core(self) -> _core.SketchPlan:
        return _core.SketchPlan(self.pilot, self.sizes, self.call)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Plan, (self.encoder, self.pilot, self.sizes, self.call)

    def sketch(
        self, side: int, keys: Sequence[Hashable], workers: int | None, offset: int, piece: Table
    ) -> _arrays.Floats:
        rows = self.encoder.rows(replace(piece, keys=keys), learn=False)
        return self.core.sketch(side, offset, rows, self.call | {"workers": workers})
