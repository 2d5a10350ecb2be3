"""Build and query the corpus index."""
