"""The inducer interface, its inputs and predictions, conversions, and the loop over words."""
