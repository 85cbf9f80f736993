"""Weights without shrinkage, for the edges that the evidence supports."""
