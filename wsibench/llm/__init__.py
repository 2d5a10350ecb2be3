"""A client for OpenAI-compatible chat endpoints, with a response cache and a token budget."""
