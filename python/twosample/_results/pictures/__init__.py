"""Lays pictures out as plain shapes, which matplotlib and the report's SVG both draw."""
