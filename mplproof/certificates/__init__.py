"""Stored and exported proofs."""
