"""Tell handwriting from all other ink."""
