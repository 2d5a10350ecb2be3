"""Hydra's primary config, and the presets of `experiment=`."""
