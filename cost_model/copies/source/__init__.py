"""Print calls and plans as source text, with the unit beside each field."""
