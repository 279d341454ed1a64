"""Where evaluation stops. Work is counted in steps, not seconds, so results are repeatable."""

MAX_FILE_CHARACTERS = 4_000_000
MAX_UNIT_TOKENS = 1_200_000
"""The limit for all files of one translation unit.

Memory grows with tokens, not with characters.
"""
MAX_INCLUDE_DEPTH = 40
MAX_INCLUDES = 2_000
MAX_MACRO_DEPTH = 60
MAX_MACRO_TOKENS = 400_000
"""Tokens that macros may produce in one translation unit."""
MAX_NESTING = 100
"""The depth of nested brackets."""
MAX_STATEMENT_ANGLES = 1_000
"""Each `<` may open a template, so the parser keeps both readings until the statement ends."""
MAX_CALL_DEPTH = 40
MAX_ARRAY_ITEMS = 1024
MAX_QUEUE_BUFFERS = 255
"""The largest value that the count of `InitBuffer` can hold."""

RUN_STEPS = 400_000
"""The limit for one kernel on one core."""
HURRY_STEPS = 60_000
"""After this many steps, a loop of unknown length is run only once."""
LAUNCH_STEPS = 500_000
"""No further core of a launch is started after this many steps."""
CHEAP_LAUNCH_STEPS = 20_000
"""A launch that takes fewer steps is run on every core."""
SECOND_LOOK_STEPS = 100_000
"""The steps for running a launch's cores again with nothing skipped, to reach a missed call.

A case of an operator may take `LAUNCH_STEPS` for this.
"""
MAX_CORES_RUN = 1024
MAX_CORES_TOGETHER = 128
MAX_LOCKSTEP_VALUES = 500_000
"""After cores that are evaluated together have computed this many, the first continues alone."""
UNIT_STEPS = 3_000_000
"""No further kernel of a translation unit, or set of values, is started after this many steps."""
CHEAP_LOOP_STEPS = 2_000
"""A loop that takes fewer steps is run in full."""
LOOP_STEPS = 20_000
"""A loop whose iterations cannot be skipped runs for this many steps.

Then its counters become unknown.
"""
MAX_LOOP_PERIOD = 4
"""Iterations are skipped in whole cycles of a queue's buffers, for up to this many buffers."""
PATH_TRIPS = 4
"""A loop whose length depends on data runs this many iterations, to follow its flags and queues."""
MAX_PATHS = 16
"""The limit on further runs of a kernel, each along one side of a branch on data."""
MAX_PERIOD = 64
"""The longest period, in iterations, that is recognised in a loop of cube code."""
CUBE_LAUNCH_STEPS = 2_500_000
"""The same as `LAUNCH_STEPS`, for the cube cores in a case. Their loops are nested more deeply."""
MATMUL_LAUNCH_STEPS = 250_000
"""In a case, a launch that calls the Matmul library and takes fewer steps is run on every core."""
MAX_MATMUL_SIZE = 2**20
"""The limit on m, n and k in one call of the Matmul library."""
MAX_VALUE_SETS = 256
MAX_BISECTIONS = 64
"""The limit on further sets of values for one translation unit, to find where errors begin
in a range.
"""


class LimitError(Exception):
    """One of these limits was reached. The message names the limit, and is shown in a note."""
