# Which local average is best: cells, neighbours or kernels?
#
# On a smooth problem, neighbours and kernels. Their ball is centred at x, so a slope of η adds no bias, and their rate
# is m^(−4/(d+4)). A histogram's cell is off centre, and its rate is m^(−2/(d+2)). Each rule has its best parameter.
# Figures: best

title: Cells, neighbours and kernels, each at its best parameter
eta: 0.45 + 0.4*cos(pi*x1)
d: 2
m: {from: 1e3, to: 1e18, points: 6}
loss: squared
engine: cells
rules:
  - partition: {bins: best}
  - knn: {neighbors: best}
  - kernel: {bandwidth: best, shape: epanechnikov}
test_points: 1024
diagnostics: false
