"""How CSV files differ once a spreadsheet or a person has saved them, for every reader of one."""

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
"""A title or remarks may stand above the header."""
EMPTY_CELLS = frozenset(("", "-", "n/a", "#n/a", "na", "nan", "none", "null"))
"""In lower case."""
