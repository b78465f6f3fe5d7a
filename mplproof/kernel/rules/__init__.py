"""The proof rules for scalar goals and for Shannon inequalities."""
