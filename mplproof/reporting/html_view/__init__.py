"""`check --html`: the source coloured by verdict, as one self-contained page."""
