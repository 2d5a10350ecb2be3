"""The store of results: its records, its repository and the migrations of older formats."""
