"""`rope`: the rotary position embedding of a query, and of a key with it."""
