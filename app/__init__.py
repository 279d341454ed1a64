"""The user interfaces: the service, its client, the command line and the web page."""
