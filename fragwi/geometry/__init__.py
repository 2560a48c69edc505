"""Runs, marks, outlines, pose and lines: what cleaning and features both measure."""
