"""Floating-point instances of a statement, on which edits are filtered. Only the engine decides."""
