"""The `cells` engine for nearest neighbours and kernels: their expected excess risk, with no training set.

Such a rule sees the training points through their distances from x alone. So the ball around x is cut into thin shells,
each with its mass and its mean of η. The numbers of training points in the shells are multinomial, whatever m is, and
the labels in a shell are binomial. docs/balls.md has the method and its checks.

    integrator.py  what the engine calls
    balls.py       screens the test points, and gives each ball as many nodes as its loss needs
    bounders.py    guesses where the loss is, for the sampler of test points in `engines.cells`
    geometry.py    the mass of a ball, the radius that holds a given mass, and the nodes in it
    shells.py      the mean and the variance of Y in each shell
    weights.py     draws the counts in the shells, and gives them the rule's weights
    losses.py      the expected loss at x, given the shells
    diagnosis.py   the quantities of the proofs
"""
