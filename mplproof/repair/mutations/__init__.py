"""Type-correct edits of a statement, each with the cost of the typo that it would undo."""
