"""Search for the best options of an inducer on dev sets."""
