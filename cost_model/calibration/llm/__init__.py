"""The last stage of the fit: published runs of the kernels of an LLM layer."""
