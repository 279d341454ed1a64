"""A C++ evaluator over partly known values, which turns a kernel into a program."""
