"""Expansion of a typed statement in a model to a scalar statement."""
