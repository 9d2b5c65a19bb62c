# What does it cost to choose the number of neighbours from the data?
# Here cross-validation adds about a quarter to the least excess at m = 100 and an eighth at m = 3000, at the same rate.
# Figures: best
title: Cross-validation beside the best k
f: sin(2*pi*x1)*x2
d: 2
m: [100, 300, 1000, 3000]
rules: [knn: {neighbors: [best, cv], replicates: 100}]
test_points: 1024
diagnostics: false
