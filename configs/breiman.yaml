# Do we reproduce the test errors in Table 2 of Breiman's "Random Forests" (2001)?
#
# With one feature for each split, a secondary copy of that table gives 3.9% on twonorm, 17.5% on threenorm
# and 4.9% on ringnorm. Compare them with the risk column.
# Figures: none

title: Breiman's table
problem: [twonorm, threenorm, ringnorm]
d: 20
m: 300
rules:
  - breiman_forest: {k: null, n_trees: 100, max_features: 1}
diagnostics: false
