"""The search for counterexamples. The kernel certifies each one."""
