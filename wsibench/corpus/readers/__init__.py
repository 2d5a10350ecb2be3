"""One reader for each corpus format. `formats` selects the reader of a file."""
