# At a fixed sample size, how many cuts are best?
#
# Too few leave approximation error, and too many leave estimation error, so each curve is a U. Its
# bottom moves to the right as m grows.
# Figures: excess_by_k

title: The best number of cuts
eta: (1 + x2 - x1^2)/2
d: 2
m: [1000, 1e4, 1e5]
k: {from: 3, to: 3e5, points: 11}
rules: [partition, random_tree]
replicates: 400
test_points: 2048
diagnostics: false
