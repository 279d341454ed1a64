"""Predict the time of a kernel that was read from source, from a summary that has only numbers."""
