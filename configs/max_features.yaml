# How many coordinates should a forest consider for each cut?
#
# The more noise, the fewer. On Friedman's first problem the lowest excess is at about 7 of the 10 coordinates when
# the noise is 1, at 5 when it is 5, and at 2 when it is 15. Random cuts act as a penalty (Mentch and Zhou 2020).
# Figures: excess_by_param

title: The best max_features as the noise grows
problem: {friedman1: {noise: [1, 5, 15]}}
m: 500
rules:
  - breiman_forest: {k: null, n_trees: 100, min_leaf: 3, max_features: [1, 2, 3, 5, 7, 10]}
test_points: 1024
diagnostics: false
