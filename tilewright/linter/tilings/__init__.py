"""One tiling at one shape: its limits, its repair, and the price of a change to it."""
