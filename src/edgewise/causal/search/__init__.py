"""The search over orders of the variables, for any score and prior. Start at `search.py`."""
