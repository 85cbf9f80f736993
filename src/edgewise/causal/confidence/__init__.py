"""How often each edge and each direction comes back when the rows are resampled."""
