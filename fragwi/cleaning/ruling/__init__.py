"""Find ruled lines, grids and dots, and take them out."""
