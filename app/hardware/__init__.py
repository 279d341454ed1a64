"""Close the loop with the user's card: benchmarks, their runs, and tuning. Command line only."""
