# Limits of the excess as m → ∞, from code that shares nothing with consist. A level of 0 means that it vanishes.
- config: {eta: 'where(x1 > 0.37, 0.85, 0.25)', d: 2, m: [200], loss: zero_one, rules: [{partition: {k: m/20}}]}
  level: 2.70200e-03  # N is Poisson(20)
- config: {eta: 'where(x1 > 0.37, 0.85, 0.25)', d: 5, m: [200], loss: zero_one, rules: [{partition: {k: m/50}}]}
  level: 3.11990e-05  # N is Poisson(50)
- config: {eta: 0.2 + 0.75*x1, d: 1, m: [200], loss: zero_one, rules: [{partition: {k: m/3}}]}
  level: 6.64590e-02  # N is Poisson(3)
- config: {eta: 0.2 + 0.75*x1, d: 3, m: [200], loss: squared, rules: [{partition: {k: m/200}}]}
  level: 9.92470e-04  # N is Poisson(200)
- config: {eta: 0.2 + 0.75*x1, d: 1, m: [200], loss: squared, rules: [{random_tree: {k: m^2.1}}]}
  level: 5.25030e-02  # the cell of x ends empty
- config: {eta: 0.2 + 0.75*x1, d: 10, m: [200], loss: squared, rules: [{random_tree: {k: m^0.25, subsample: 100}}]}
  level: 5.25030e-02  # the cell of x ends empty
- config: {eta: 0.2 + 0.75*x1, d: 2, m: [200], loss: squared, rules: [{random_tree: {k: m^2}}]}
  level: 2.62510e-02  # it ends empty or full, with even odds
- config: {eta: 0.2 + 0.75*x1, d: 1, m: [200], loss: squared, rules: [{mondrian_forest: {lifetime: m/4, n_trees: 1, combine: average}}]}
  level: 4.64140e-02  # N is negative binomial
- config: {eta: 0.2 + 0.75*x1, d: 1, m: [200], loss: zero_one, rules: [{random_tree: {k: m^2.1}}]}
  level: 1.19980e-01  # the cell of x ends empty
- config: {eta: 0.2 + 0.75*x1, d: 10, m: [200], loss: zero_one, rules: [{random_tree: {k: m^0.25, subsample: 100}}]}
  level: 1.19980e-01  # the cell of x ends empty
- config: {eta: 0.2 + 0.75*x1, d: 2, m: [200], loss: zero_one, rules: [{random_tree: {k: m^2}}]}
  level: 5.99920e-02  # it ends empty or full, with even odds
- config: {eta: 0.2 + 0.75*x1, d: 1, m: [200], loss: zero_one, rules: [{mondrian_forest: {lifetime: m/4, n_trees: 1, combine: average}}]}
  level: 4.52160e-02  # N is negative binomial
- config: {eta: 0.2 + 0.75*x1, d: 5, m: [200], loss: squared, rules: [{random_tree: {k: m^0.1, subsample: 'min(m, 1e6)'}}]}
  level: 5.25030e-02  # the cell of x ends empty
- config: {eta: 0.2 + 0.75*x1, d: 3, m: [200], loss: zero_one, rules: [{random_tree: {k: m^1.9}}]}
  level: 0.00000e+00  # cells shrink and fill, since k/m² → 0
- config: {eta: 0.2 + 0.75*x1, d: 12, m: [200], loss: zero_one, rules: [{random_forest: {k: m, n_trees: 5}}]}
  level: 0.00000e+00  # cells shrink and fill, since k/m² → 0
- config: {eta: 'where(x1 > 0.37, 0.85, 0.25)', d: 5, m: [200], loss: squared, rules: [{random_forest: {combine: vote, n_trees: 10}}]}
  level: 3.73000e-02  # every tree's vote tends to the Bayes rule
- config: {eta: 0.2 + 0.75*x1, d: 1, m: [200], loss: zero_one, rules: [{partition: {bins: e^log(m)}}]}
  level: 9.56010e-02  # the schedule is m, so N is Poisson(1), and the conditions are not met
- config: {eta: 0.2 + 0.75*x1, d: 1, m: [200], loss: squared, rules: [{mondrian_forest: {lifetime: m^0.5/10, subsample: m^0.5, n_trees: sqrt(log(m))}}]}
  level: 3.58600e-06  # a fixed share of ever more trees is empty
- config: {f: 3*x1 - 1, noise: 0.5, d: 1, m: [200], rules: [{knn: {neighbors: m/2}}]}
  level: 0.09375  # within ¼ of a face, the bias is 3 times the distance to that quarter point
