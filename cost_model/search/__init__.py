"""The search for the best tiling. Only `study` imports Optuna."""
