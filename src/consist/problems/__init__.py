"""Laws of (X, Y) whose regression function η is known, and the losses that score a prediction of Y.

Start at `base.Problem`. `product`, `general` and `mixtures` are its three kinds, and `named` has the standard problems.
"""
