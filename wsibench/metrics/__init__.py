"""The scores. They do not depend on inducers, and need only NumPy at import time."""
