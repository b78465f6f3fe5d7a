"""Earlier formulas of a document as patterns, and their instances in a link."""
