"""Builds models that meet the hypotheses of a typed statement from a table of free parameters."""
