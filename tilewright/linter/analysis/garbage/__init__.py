"""Follow uninitialised bytes (called garbage here), to see whether they reach a result.

Bytes whose state is unknown count as initialised, so that uncertainty never causes a finding.
"""

from tilewright.linter.analysis.garbage.flow import leaks
from tilewright.linter.analysis.garbage.origins import Leak

__all__ = ["Leak", "leaks"]
