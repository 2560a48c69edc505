"""A page becomes ink."""

REVISION = 2
"""Raised by a release that finds other ink on the same page. Galleries and results record it."""
