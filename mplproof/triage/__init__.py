"""Maps the engine's outcome and a link's caveats to the verdict in a paper."""
