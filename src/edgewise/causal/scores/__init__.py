"""Family models: how well a set of parents explains a variable. Start at `model.py`."""
