"""Lint tiling files: read entries, expand them into cases, check the limits, price the advice."""
