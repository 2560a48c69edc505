"""The gallery file: rows, bundles and versions."""
