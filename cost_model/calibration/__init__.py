"""Published runs, the fit of the constants to them, and how accurate the result is."""
