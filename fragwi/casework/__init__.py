"""A case: identify, compare, and what the results rest on."""
