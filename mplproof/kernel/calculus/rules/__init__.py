"""The calculus rules on typed goals. Importing this package registers them."""

from mplproof.kernel.calculus.rules import comparison, integrals, limits, series, tables  # noqa: F401
