"""The Hydra integration: configs, overrides, launching, and the worker process."""
