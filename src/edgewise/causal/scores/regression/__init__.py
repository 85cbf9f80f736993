"""Regressions for every kind of column, with the bends, products and spreads that pay.

`continuous.py`, `ordinal.py` and `logit.py` are the likelihoods. `model.py` is the family model.
"""
