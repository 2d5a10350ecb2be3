"""The plugins that are installed, and their options."""
