"""The ways in: the service, its client, the command line and the web page."""
