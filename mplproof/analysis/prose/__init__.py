"""The grammar of a sentence: the role of each formula, and what the words say about each symbol."""
