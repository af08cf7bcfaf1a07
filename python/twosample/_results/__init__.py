"""Step 4: what a call returns, and its pictures."""

# Stored pickles look these classes up here.
from twosample._results.fields import ColumnResult, Estimate, KernelResult, TestResult
from twosample._results.findings import Finding

__all__ = ["ColumnResult", "Estimate", "Finding", "KernelResult", "TestResult"]
