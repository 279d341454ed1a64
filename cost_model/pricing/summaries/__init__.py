"""Price a kernel that was read from source, from a summary of it that holds only numbers."""
