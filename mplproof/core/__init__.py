"""Immutable data that all phases share: expressions, types, claims, evidence and results."""
