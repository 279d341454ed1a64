"""The order of calls on a core's pipes, and the faults that a missing order causes."""
