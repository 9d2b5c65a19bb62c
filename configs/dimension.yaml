# What do irrelevant coordinates cost?
#
# Only x1 matters, but cuts that ignore the data are spent on all d coordinates alike. The excess risk of
# the random tree and forest climbs with d, and their curves flatten. CART looks at the labels
# and hardly notices.
# Figures: excess_by_d excess_risk

title: The curse of dimension
eta: 0.2 + 0.75*x1
d: [1, 2, 3, 5, 10, 20]
m: [100, 1000, 1e4]
k: m^0.5
rules:
  - random_tree: {replicates: 512}
  - random_forest
  - cart: {k: m^0.2}
replicates: 64
test_points: 4096
diagnostics: false
