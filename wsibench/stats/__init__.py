"""Bootstrap intervals, permutation tests, agreement between labellings, and change between groups."""
