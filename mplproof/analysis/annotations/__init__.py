"""The targets and the meaning of annotations."""
