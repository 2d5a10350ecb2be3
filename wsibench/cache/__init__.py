"""The cache of rebuildable data, downloads, and the hashes of values, files and source code that key it."""
