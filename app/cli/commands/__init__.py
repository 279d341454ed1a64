"""One module per command. Each has a function of its own name, which `main` finds by itself.

These modules are all imported for `--help`, so they import what is heavy inside that function.
"""
