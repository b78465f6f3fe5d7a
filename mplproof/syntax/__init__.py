"""Text to trees that keep their written shape and positions, and trees back to text."""
