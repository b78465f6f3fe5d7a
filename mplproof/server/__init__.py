"""`mplproof server`: diagnostics, quick fixes and hover over the Language Server Protocol."""
