"""Proofs as sentences, and the calculations that they contain."""
