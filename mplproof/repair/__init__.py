"""Finds the small edit that makes a false claim true."""

from mplproof.repair.finder import find_repairs, format_advice, is_likely_typo

__all__ = ["find_repairs", "format_advice", "is_likely_typo"]
