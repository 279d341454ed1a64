"""The ways in: the service, the command line, lint and code generation."""
