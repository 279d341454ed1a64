"""The library: pure, deterministic, with no web and no global state."""
