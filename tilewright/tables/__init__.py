"""Dynamic shapes: a few buckets, and a C++ function from any shape in range to a legal tiling.

ranges      a workload whose sizes are ranges, and how they make its view
recipe      the arithmetic from a view to a tiling, which the header repeats
grids       a matmul's recipe that compares grids of work items for each shape
proof       that a recipe is legal for every view that it accepts
pool        recipes that generalise what the search found for sampled shapes
buckets     which recipe serves which shapes
fitting     all of that in order, and the loss that is left
header      the C++ text
reply       what the command answers
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
