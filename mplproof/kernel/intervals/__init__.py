"""Enclosures of scalar expressions on boxes."""
