"""Searches for proofs. Nothing here is trusted: the kernel checks every step that is proposed."""
