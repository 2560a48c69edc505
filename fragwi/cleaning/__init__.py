"""A page becomes ink."""

REVISION = 1
"""Raised by a release that finds other ink on the same page. Galleries and results record it."""
