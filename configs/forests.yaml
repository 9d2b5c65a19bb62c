# How do purely random, centred, Mondrian and Breiman forests compare on the same training sets?
#
# Each forest has its default schedule, so this compares those schedules as much as the kinds of cut.
# The differences are paired by training set, which narrows their intervals.
# Figures: excess_risk differences cells

title: Four kinds of forest
eta: 0.5 + 0.4*sin(2*pi*x1)*cos(pi*x2)
d: 2
m: [100, 300, 1000, 3000, 1e4]
n_trees: 50
rules: [random_forest, centered_forest, mondrian_forest, breiman_forest]
baseline: random_forest
test_points: 4096
