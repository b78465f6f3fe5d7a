"""Builds claims from documents: roles, scopes and hypotheses."""
