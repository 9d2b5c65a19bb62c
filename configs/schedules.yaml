# Which schedules for k let a random tree converge?
#
# A fixed k stalls because the cells stop shrinking, and k = m^2 because half end empty. With k = m the
# theorem does not apply, yet the curve falls: k/m -> 0 is sufficient, not necessary.
# Figures: excess_risk conditions depth_and_side

title: From fixed k to k = m²
eta: 0.1 + 0.8*x1
d: 2
m: {from: 100, to: 1e6, points: 5}
k: [4, m^0.5, m, m^2]
rules: [random_tree]
replicates: 512
test_points: 2048
