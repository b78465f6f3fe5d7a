"""Formulas as untyped expressions, and their values in dimension one.

A formula with a typo is often ill-typed, and most formulas of a paper have no declared types. The lints
therefore read every name as a number or a function of numbers. An identity that holds in every dimension and
for every distribution also holds in that reading. Nothing here is used to prove or to refute.
"""
