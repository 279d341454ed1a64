"""The six terms of the model, one per file, beside the launch and the compute pipes.

They read traffic and know nothing of operators.
"""
