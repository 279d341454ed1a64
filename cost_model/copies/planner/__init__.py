"""Turn a window into calls."""
