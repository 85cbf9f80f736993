"""Which edges the data support, how strongly, and at what false discovery rate."""
