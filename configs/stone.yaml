# What does Stone's theorem ask of the weights?
#
# No region may draw too much weight, the weight must move towards x, and no one point may keep much of it.
# One neighbour breaks the third condition, and a tenth of the sample the second. The other rules meet all three.
# Figures: stone excess_risk

title: The three conditions of Stone's theorem
eta: (1 + x2 - x1^2)/2
d: 2
m: {from: 100, to: 1e10, points: 5}
loss: squared
engine: cells
rules:
  - knn: {neighbors: 1, label: 1-NN}
  - knn: {neighbors: m/10, label: "k-NN, k = m/10"}
  - knn: {label: "k-NN, k = m^(2/3)"}
  - kernel: {shape: epanechnikov, label: "Epanechnikov, h = m^(−1/6)"}
replicates: 16
test_points: 512
