"""Datasets: the `Dataset` class, a reader for each file format, and the choices of `dataset=`."""
