# Is an honest forest's estimate at a point nearly normal (Wager and Athey 2018), and how fast does its error fall?
# It looks normal at both points. On the cube's face the bias leads at first, and later the variance, which falls slowly.
# Figures: points
title: An honest forest at two points
f: 4*x1 + sin(2*pi*x2)
d: 2
m: [100, 400, 1600, 6400]
at: [[0.5, 0.5], [0, 0.3]]
rules: [breiman_forest: {k: null, honest: true, min_leaf: 3, subsample: m^0.8, n_trees: 80, replicates: 128}]
test_points: 512
