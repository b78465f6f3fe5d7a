"""Goals about sequences, vectors, matrices and random variables, and their reduction to scalar goals."""
