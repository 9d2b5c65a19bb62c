# Do the partition rule, a random tree and a random forest approach the Bayes risk?
#
# All three fall, and the forest fastest. `consist list` shows what else there is to choose.

eta: (1 + x2 - x1^2)/2           # P(Y = +1 | x), for x uniform on the unit cube
d: 2                             # dimension
m: [100, 300, 1000, 3000, 1e4]   # sample sizes
k: m^0.6                         # cuts; the theory asks for k -> infinity and k/m -> 0
n_trees: 100                     # trees in the forest

title: A consistency experiment

# Things to try:
# m: [100, 1000, 1e4, 1e5]  # the forest's curve bends, as its 100 trees begin to be too few
# k: [4, m^0.6, m]          # a list gives one curve for each value
# rules: [random_forest, knn, cart]
# precision: 0.02           # add replicates until the standard error is 2% of the estimate
# engine: cells             # needs no training set, so m can go to 1e18
