"""The advisor, and the public Python API."""
