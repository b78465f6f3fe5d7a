"""Integrals, series, limits and asymptotic relations: their values at a point, and their proof rules."""
