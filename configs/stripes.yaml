# Can a greedy tree be kept from ever finding the easy part of a problem?
#
# The labels have no noise. Two squares hold stripes that get ever thinner towards a checkerboard between them (Biau,
# Devroye and Lugosi 2008). Cutting off a stripe gains something, and a first cut in the checkerboard gains nothing. The
# paper shows that trees which minimise the true error never cut it, and so err on at least 1/6. Our trees see only a
# sample. With few cuts, CART and its bagged forest spend them all on stripes and stay above 1/6, although k -> infinity
# and k/m -> 0. With random coordinates, some forests get below it at the largest m. A sample holds finitely many
# stripes, so a fully grown tree runs out of them, and then solves the checkerboard. No finite run proves a limit, and
# all five still fall.
# Figures: excess_risk cells

title: Stripes that keep greedy trees from a checkerboard
marginal: {x1: (floor(3*u3) + u1)/3, x2: (floor(3*u3) + u2)/3}
eta: where(x1 < 1/3, floor(2/sqrt(max(1 - 3*x1, 1e-30))) % 2, where(x1 < 2/3, (x1 < 0.5) != (x2 < 0.5), floor(2/sqrt(max(3*x2 - 2, 1e-30))) % 2))
d: 2
m: [1000, 3000, 1e4, 3e4, 1e5]
k: m^0.25
n_trees: 15
rules:
  - cart: {label: CART with m^(1/4) cuts}
  - breiman_forest: {max_features: 2, label: its bagged forest}
  - breiman_forest: {label: its forest with random coordinates}
  - cart: {k: null, label: CART fully grown}
  - median_forest
guides: {half the checkerboard: 1/6}
test_points: 2048
replicates: 32
diagnostics: false
