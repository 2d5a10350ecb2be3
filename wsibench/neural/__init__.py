"""Locate, load and run pretrained Hugging Face models. The inducers `mlm` and `embedding` share this."""
