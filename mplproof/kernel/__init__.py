"""The trusted code: the semantics of expressions, the proof rules, replay, and certified evaluation."""
