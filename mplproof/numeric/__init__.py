"""Floating-point evaluation and sample generation. Results are suggestions for the kernel."""
