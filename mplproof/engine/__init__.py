"""Schedules the prover and the refuter on one statement."""
