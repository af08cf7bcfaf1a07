"""Samples: observations, one to a row."""

from dataclasses import KW_ONLY, dataclass

from twosample._call import scalars
from twosample._encoding.sides import Given


class Model:
    """The base of the data models. What the two sides of `compare` are selects the test."""


@dataclass(frozen=True, eq=False)
class Sample(Model):
    """Observations, one to a row, with what you know about them. Bare data mean the same.

    The null hypothesis, `"equality"`, is that the rows of both sides have one distribution. The
    methods are `"permutation"` and `"sketch"`. Both have an exact level for independent rows.
    Permutation also has one for strata and pairs, and for groups of one size. With other groups,
    and with `serial`, its level is approximate.

    The data are not read until they are used, so `compare` raises any error in them.

    Attributes:
        data: An array, a tensor, a sparse matrix or nested lists; a pandas, Polars, PyArrow or Dask
            table; a dict of columns; or a list of dicts. Columns may hold numbers, text, dates,
            durations, vectors and missing cells. Tables are matched by column name, and arrays by
            position.
        groups: A label per row, the name of a column of labels, a list of such names, or `None`.
            Rows that share a label, such as a subject's, are not independent, and the test treats
            them as one unit. A label on both sides is an error unless `paired` is set.
        strata: Labels, given as for `groups`. The sides are compared only within each stratum.
        serial: Whether the rows are in time order, so that neighbours may be dependent, as in a
            sensor's log or a Markov chain. The test then permutes blocks of rows.
        exclude: A column or a list of columns to leave out of both sides, such as keys and
            timestamps.

    References:
        Fromont, Laurent, Lerasle and Reynaud-Bouret, "Kernels based tests with non-asymptotic
        bootstrap approaches for two-sample problems", COLT 2012.

    Examples:
        Ten patients are measured 20 times each. Taken as 200 independent rows, the first five seem
        to differ from the rest. Taken as ten patients, they do not.

        >>> import numpy as np, twosample as ts
        >>> visits = np.repeat([1.0, 4, 2, 5, 3, 2.5, 4.5, 0, 6, 3.5], 20)
        >>> patient = np.repeat(range(10), 20)
        >>> ts.compare(visits[:100], visits[100:], rng=0).reject
        True
        >>> a, b = (ts.Sample(visits[k], groups=patient[k]) for k in (slice(100), slice(100, 200)))
        >>> ts.compare(a, b, rng=0).reject
        False
    """

    data: object
    _: KW_ONLY
    groups: object = None
    strata: object = None
    serial: bool = False
    exclude: object = ()


def given(title: str, side: object) -> Given:
    """A sample, or bare data, as the encoding takes it."""
    if isinstance(side, Sample):
        serial = scalars.flag("serial", side.serial)
        return Given(side.data, side.exclude, design(side.groups, side.strata), serial)
    if isinstance(side, Model):
        raise TypeError(
            f"{title} must be an array, a table or a Sample, not a {type(side).__name__}"
        )
    return Given(side)


def design(groups: object, strata: object) -> dict[str, object]:
    both = {"groups": groups, "strata": strata}
    return {what: labels for what, labels in both.items() if labels is not None}
