"""The web page: its files in `static/`, and what the service works out for it to draw."""
