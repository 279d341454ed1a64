"""What happens before what on a core's pipes, and the faults that follow from it."""
