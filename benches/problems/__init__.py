"""Seeded problems for measuring level and power. Each maps a NumPy generator to the two sides."""
