"""The search for the best tiling. No other package imports Optuna."""
