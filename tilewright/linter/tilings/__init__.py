"""One tiling at one shape: its limits, its repair, and the time that a change would save."""
