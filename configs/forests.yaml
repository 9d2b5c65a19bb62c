# How do purely random, centred, Mondrian and Breiman forests compare on the same training sets?
#
# Each forest has its default schedule, so this compares those schedules as much as the kinds of cut.
# The differences are paired by training set, which narrows their intervals.
# Figures: excess_risk differences cells

title: Four kinds of forest
eta: sigmoid(10*(0.37 - norm(x - 0.45)))   # a soft disc, so that no kind of cut lines up with it
d: 2
m: [100, 300, 1000, 3000, 1e4]
n_trees: 50
rules: [random_forest, centered_forest, mondrian_forest, breiman_forest]
baseline: random_forest
test_points: 4096
