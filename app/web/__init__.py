"""The web page: its files in `static/`, and the data that the service computes for its charts."""
