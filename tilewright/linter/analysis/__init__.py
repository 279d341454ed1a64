"""What the rules compute from a kernel's program: bounds, causes of faults, GM writes and time."""
