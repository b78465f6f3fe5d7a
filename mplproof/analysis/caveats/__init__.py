"""Reasons to distrust a reading or a counterexample. `triage.policy` says what each code rules out."""
