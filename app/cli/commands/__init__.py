"""One module for each command, with a function of the same name that `main` finds automatically.

All of these modules are imported for `--help`, so they import slow modules inside that function.
"""
