"""One module per group of routes. Each has a `router`, which the service finds by itself."""
