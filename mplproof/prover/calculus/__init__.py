"""Proof search for goals with integrals, series, limits and asymptotic relations."""
