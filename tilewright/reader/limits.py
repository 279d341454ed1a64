"""Where evaluation stops. Work is counted in steps, not seconds, so results are repeatable."""

MAX_FILE_CHARACTERS = 4_000_000
MAX_UNIT_TOKENS = 1_200_000
"""In the files of one translation unit. Memory grows with tokens, not with characters."""
MAX_INCLUDE_DEPTH = 40
MAX_INCLUDES = 2_000
MAX_MACRO_DEPTH = 60
MAX_MACRO_TOKENS = 400_000
"""Tokens that macros may produce in one translation unit."""
MAX_NESTING = 100
"""Brackets inside one another."""
MAX_STATEMENT_ANGLES = 1_000
"""Each `<` may open a template, so the parser keeps both readings until the statement ends."""
MAX_CALL_DEPTH = 40
MAX_ARRAY_ITEMS = 1024
MAX_QUEUE_BUFFERS = 255
"""What the count of `InitBuffer` can hold."""

RUN_STEPS = 400_000
"""One kernel on one core."""
HURRY_STEPS = 60_000
"""After this many, a loop of unknown length is run only once."""
LAUNCH_STEPS = 500_000
"""No further core of a launch is started after this many."""
CHEAP_LAUNCH_STEPS = 20_000
"""A launch that costs less is run on every core."""
SECOND_LOOK_STEPS = 100_000
"""For running a launch's cores again with nothing skipped, to reach a call that was missed.
A case of an operator may take `LAUNCH_STEPS` for this."""
MAX_CORES_RUN = 1024
UNIT_STEPS = 3_000_000
"""No further kernel of a translation unit, or set of values, is started after this many."""
CHEAP_LOOP_STEPS = 2_000
"""A loop that costs less is run in full."""
LOOP_STEPS = 20_000
"""A loop that cannot be skipped through is run this far; then its counters become unknown."""
MAX_LOOP_PERIOD = 4
"""Iterations are skipped in whole turns of a ring of buffers that has up to this many."""
PATH_TRIPS = 4
"""A loop whose length depends on data is run this often, to follow its flags and queues."""
MAX_PATHS = 16
"""Further runs of a kernel, each along one side of a branch on data."""
MAX_PERIOD = 64
"""In cube code: the most iterations after which a loop is seen to repeat itself."""
CUBE_LAUNCH_STEPS = 2_500_000
"""As `LAUNCH_STEPS`, for the cube cores in a case. Their loops nest deeper."""
MATMUL_LAUNCH_STEPS = 250_000
"""In a case, a launch that calls the Matmul library and costs less is run on every core."""
MAX_MATMUL_SIZE = 2**20
"""Of m, n and k in one call of the Matmul library."""
MAX_VALUE_SETS = 256
MAX_BISECTIONS = 64
"""Further sets of values for one translation unit, to find where in a range its errors begin."""


class LimitError(Exception):
    """A limit above was reached. The message says which, for a note."""
