"""The `cells` engine: the expected excess risk of a rule whose cuts ignore the data, with no training set.

Given a test point x and its cell (or a forest's n cells), the cell's mass and its mean of η decide the expected loss
at x, whatever m is. So the excess is an integral over x and its cells. Most of it often lies in a tiny part of the
cube and in rare cells, so the engine uses **defensive importance sampling over an adaptive stratification**: it cuts
the cube into boxes, draws x from a mixture of laws on them, of which one is the law of X itself, and weighs each draw
by its true density over the mixture's. docs/cells.md has the method, and the checks behind its hand-set constants.

engine.py hands a rule to the `Integrator` for its law of neighbourhoods. forests.py is the one for grids and trees.

What makes the estimate unbiased. These weights are exact, whatever the heuristics say:

    strata.py      cuts the cube into boxes that cover it once in expectation
    points.py      draws x from the boxes, with its weight
    tails.py       does the same for the tails of a beta or normal coordinate
    tilts.py       draws the cells of x from a mixture of tilted laws, with their weight
    forest/        gives the expected loss at x, given its cells
    threshold.py   holds all that unequal costs change in a vote

What makes it efficient. A mistake here costs precision, and adds no bias:

    heuristics/    guesses where the loss is, which boxes to halve, and how to share the points among them

What is approximate. Its error is estimated, and widens the interval where it matters:

    means.py, tolerances.py, batch.py    the quadrature of η over a cell, which a vote needs
    forest/tallies.py                    the normal law for the label sums of a forest's cells that hold many points
"""
