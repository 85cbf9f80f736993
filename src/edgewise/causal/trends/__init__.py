"""Trends and seasons, which would pass for common causes in a time series."""
