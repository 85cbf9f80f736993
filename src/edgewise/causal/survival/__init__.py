"""Censored outcomes: finding them in a table, and what stands for them in a search."""
