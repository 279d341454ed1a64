"""What rules work out from a kernel's program: bounds, causes of faults, GM writes and time."""
