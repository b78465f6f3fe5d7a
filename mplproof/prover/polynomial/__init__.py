"""Finds sum-of-squares certificates for rational and radical inequalities. Imported on first use."""
