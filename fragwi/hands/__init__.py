"""Parts of pages, and which of them are in one hand."""
