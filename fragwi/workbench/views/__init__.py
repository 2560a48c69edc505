"""The addresses. A screen is HTML; a change is a POST, answered by a sentence in JSON."""
