# How fast do a tree and its forest learn a smooth regression function?
#
# At its best lifetime a Mondrian tree has the rate m^(−2/3) at d = 1, and the infinite forest m^(−4/5).
# This f is flat at both ends, so the faces of the cube do not slow the forest.
# Figures: best

title: The rates of regression at d = 1
f: cos(pi*x1)
noise: 1
d: 1
m: {from: 1e6, to: 1e18, points: 7}
engine: cells
rules:
  - mondrian_forest: {lifetime: best, n_trees: [1, inf]}
test_points: 4096
diagnostics: false
