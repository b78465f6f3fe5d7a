"""Exact and ball evaluation of a scalar statement at a point."""
