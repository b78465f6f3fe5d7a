"""Filters candidates on samples, and orders them by how likely each is to be what the author meant."""
