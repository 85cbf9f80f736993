"""Predictors of a layer from earlier ones: sparse plus dense, and apart from the network."""
