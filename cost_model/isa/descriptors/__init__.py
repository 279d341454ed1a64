"""The one definition of each descriptor, which checks, traces, snippets and docs all read."""
