"""Hypotheses: what the text states, where each statement holds, and which of them a link uses."""
