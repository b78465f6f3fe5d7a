"""Tactics that propose rule applications for scalar goals."""
