"""Follow bytes that hold no value of the kernel's, to see whether they reach a result.

Whatever is not known counts as well defined, so that a doubt never raises an alarm.
"""

from tilewright.linter.analysis.garbage.flow import leaks
from tilewright.linter.analysis.garbage.origins import Leak

__all__ = ["Leak", "leaks"]
