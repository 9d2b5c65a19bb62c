# How does the size of a greedy tree's leaves trade bias against variance, and what does a forest change?
# A tree's error is least with about ten points in a leaf. A forest removes most of the variance, and wants small leaves.
# Figures: bias_variance
title: Bias and variance of greedy trees
problem: friedman1
m: 2000
params: {leaf: [1, 3, 10, 30, 100]}
rules: [cart: {k: null, min_leaf: leaf}, breiman_forest: {k: null, min_leaf: leaf, max_features: d, n_trees: 50}]
bias_variance: true
test_points: 2048
