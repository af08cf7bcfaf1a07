"""Do these two sets of data differ? Kernel tests whose false-alarm rate holds at any sample size.

>>> import twosample as ts
>>> ts.compare([0, 1, 2, 3, 4, 5], [10, 11, 12, 13, 14, 15]).reject
True
"""

from twosample import kernels, methods
from twosample._compare import compare
from twosample._core import VERSION as __version__
from twosample._functions import gram, mmd, witness
from twosample._many import compare_many
from twosample._models.credal import CredalSet
from twosample._models.gram import Gram
from twosample._models.monitor import Alarm, Monitor
from twosample._models.poisson import sample_poisson, sample_poisson_pieces
from twosample._models.process import PointProcess
from twosample._models.reference import Reference
from twosample._models.regression import Regression
from twosample._models.sample import Sample
from twosample._results import ColumnResult, Estimate, Finding, KernelResult, TestResult
from twosample._results.many import ManyResult

__all__ = [
    "Alarm",
    "ColumnResult",
    "CredalSet",
    "Estimate",
    "Finding",
    "Gram",
    "KernelResult",
    "ManyResult",
    "Monitor",
    "PointProcess",
    "Reference",
    "Regression",
    "Sample",
    "TestResult",
    "__version__",
    "compare",
    "compare_many",
    "gram",
    "kernels",
    "methods",
    "mmd",
    "sample_poisson",
    "sample_poisson_pieces",
    "witness",
]
