"""Tokens, inflected forms and tags, and how a target is found in a context."""
