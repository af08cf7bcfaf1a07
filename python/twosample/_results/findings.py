"""What differs: sets of rows that one side has more of."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from twosample._boundary import CoreFinding
from twosample._encoding import rules
from twosample._encoding.encoder import Encoder
from twosample._reading.columns import Mask
from twosample._results.charts import Chart

type FindingKind = Literal[
    "shift",
    "spread",
    "extremes",
    "value",
    "missing",
    "category",
    "segment",
    "dependence",
    "cluster",
    "schema",
]


@dataclass(frozen=True)
class Finding:
    """A set of rows that one side has more of: an item of `TestResult.findings`.

    It holds no raw rows: only round cuts, names of categories, binned counts, and centres of at
    least ten rows.

    Attributes:
        kind: What it is about.

            - `"shift"`: values are higher or lower.
            - `"spread"`: they lie wider apart, or closer together.
            - `"extremes"`: some are far out, as with wrong units.
            - `"value"`: one number recurs, as a fill value does.
            - `"missing"`: cells are missing.
            - `"category"`: a category is new or gone, or its share has changed.
            - `"segment"`: the change is confined to rows that meet some conditions.
            - `"dependence"`: columns go together differently.
            - `"cluster"`: rows that are alike.
            - `"schema"`: against a `Reference`, a column is absent, extra or of another type, which
              concerns every row; or a cell is infinite.
        columns: The columns that it is about, the foremost first.
        text: One sentence, in the data's own units and names. It speaks of the second side.
        share_a: The share of the first side that is in the set.
        share_b: The share of the second.
        pvalue: Adjusted for the search. Only that of the first finding can exceed `alpha`: it is
            then the likeliest place of a difference that no one set shows by itself.
        chart: For samples, binned counts of both sides, which the plots draw.
        rule: What `rows` needs. Its contents are private.

    Examples:
        >>> import twosample as ts
        >>> before = {"colour": ["red", "green"] * 100}
        >>> after = {"colour": ["red", "green"] * 90 + ["?"] * 20}
        >>> finding = ts.compare(before, after, rng=0).findings[0]
        >>> finding.kind, finding.columns, finding.share_b
        ('category', ('colour',), 0.1)
        >>> print(finding)
        'colour' has a new category, '?', in 10% of rows.
    """

    kind: FindingKind
    columns: tuple[Hashable, ...]
    text: str
    share_a: float
    share_b: float
    pvalue: float
    chart: Chart | None = field(repr=False, compare=False)
    rule: rules.Rule = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text

    def rows(self, data: object) -> Mask:
        """Find the rows of a table that are in the set.

        Args:
            data: An array or a table with the compared columns, or a `Sample` of one. Named
                columns may stand in any order, and those that the finding does not read may be
                absent. For regressions these are the inputs, and for point processes the points.

        Returns:
            A boolean array, with one entry for each row.

        Raises:
            ValueError: If a column that the finding reads is absent.
            TypeError: If it holds another kind of cell than it did in the comparison.

        Examples:
            >>> import twosample as ts
            >>> before, after = list(range(100)), [*range(80), *[-999] * 20]
            >>> ts.compare(before, after, rng=0).findings[0].rows([5, -999, 7]).tolist()
            [False, True, False]
        """
        from twosample._models.sample import Sample

        return rules.rows(self.rule, data.data if isinstance(data, Sample) else data)


def finding_from_core(
    found: CoreFinding, keys: Sequence[Hashable], encoder: Encoder | None
) -> Finding:
    positions = (rules.source_of(coordinate, encoder)[0] for coordinate in found["columns"])
    return Finding(
        kind=found["kind"],
        columns=tuple(
            (encoder.keys if encoder else keys)[position] for position in dict.fromkeys(positions)
        ),
        text=found["text"],
        share_a=found["share_a"],
        share_b=found["share_b"],
        pvalue=found["pvalue"],
        chart=found["chart"],
        rule=rules.rule_of(found["selector"], found["coordinates"], keys, encoder),
    )
