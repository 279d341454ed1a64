"""The six terms of the model, one per file. They read traffic and know nothing of operators."""
