"""One module for each group of routes.

Each has a `router`, which the service finds automatically.
"""
