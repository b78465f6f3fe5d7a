"""The search for proofs of typed statements. `entry.prove_typed` is its interface."""
