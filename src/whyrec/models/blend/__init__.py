"""`blend`, the default model: many signals, mixed by weights that it fits for itself."""
