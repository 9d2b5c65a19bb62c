# For k = m^a, which exponents a let a random tree converge?
#
# Theorem 6.5 covers 0 < a < 1, but the excess falls with m for a between 0 and 2, and is lowest for a
# just below 1. The test point's cell has a volume of about k^(-1/2), so it empties only at k = m^2.
# Figures: excess_by_param

title: A random tree with k = m^a
eta: 0.1 + 0.8*x1
d: 2
m: [1e2, 1e4, 1e8, 1e12, 1e16]
params:
  a: [0, 0.2, 0.4, 0.6, 0.8, 0.9, 1, 1.1, 1.2, 1.4, 1.6, 1.8, 2, 2.2]
k: m^a
rules: [random_tree]
engine: cells
replicates: 32
test_points: 8192
diagnostics: false
