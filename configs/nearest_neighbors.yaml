# Why does k-NN need more neighbours as m grows?
#
# One neighbour's label is as noisy as the test point's own, so 1-NN levels off at the Cover-Hart limit.
# With a growing number of neighbours the noise averages out.
# Figures: excess_risk cells

title: k-NN against 1-NN
eta: (1 + x2 - x1^2)/2
d: 2
m: {from: 30, to: 3e4, points: 7}
rules:
  - knn: {neighbors: 1, label: 1-NN}
  - knn: {label: "k-NN, k = m^(2/3)"}
test_points: 2048
replicates: 64
