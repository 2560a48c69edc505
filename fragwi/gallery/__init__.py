"""A collection of pages: enrol, search, group."""
