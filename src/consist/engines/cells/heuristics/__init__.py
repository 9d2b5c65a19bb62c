"""Guesses at where the loss is, which steer the sampler of the `cells` engine.

No weight is computed here, so a bad guess raises the variance and cannot add bias. The constants were set by hand. The
check behind them is the standard error and the coverage that `make gauntlet` reports.

    scales.py        how long a rule's cells are, and how many training points they hold
    surroundings.py  what η and the density of X can do in and around a box
    zero_one.py      bounds on the 0-1 loss in a box
    squared.py       bounds on the squared loss in a box
    allocation.py    the components of the proposal, which share the test points among the boxes
"""
