# Where do the curves go when m really tends to infinity?
#
# Markers come from sampled training sets, up to m = 10^6. Lines come from the cells engine, which
# integrates the training set out. They agree where both exist, and the lines go on falling to m = 10^18.
# Figures: excess_risk

title: From sampled data to m = 10¹⁸
eta: (1 + x2 - x1^2)/2
d: 2
m: {from: 100, to: 1e18, points: 17}
k: m^0.5
engine: cells
rules:
  - partition
  - random_tree: {replicates: 32}
  - random_forest: {replicates: 16}
  - partition: {engine: sample, max_m: 1e6}
  - random_tree: {engine: sample, max_m: 1e6}
  - random_forest: {engine: sample, max_m: 1e6}
precision: 0.05
