# Expected excess risks of nearest neighbours and the moving window, from a quadrature that shares no code with consist.
# Each is good to 0.1%.
- config: {eta: 0.2 + 0.75*x1, d: 1, m: 60, loss: zero_one, rules: {knn: {neighbors: 8}}}
  excess_risk: 3.64176e-02
- config: {eta: 0.45 + 0.4*cos(pi*x1), d: 2, m: 200, loss: squared, rules: {knn: {neighbors: 25}}}
  excess_risk: 8.19205e-03
- config: {eta: 0.2 + 0.75*x1, d: 2, m: 1000000000000000000, loss: zero_one, rules: {knn: {neighbors: 4}}}
  excess_risk: 5.44566e-02
- config: {eta: 0.2 + 0.75*x1, d: 1, m: 1000000000000, loss: squared, rules: {knn: {neighbors: 2000000000}}}
  excess_risk: 4.73749e-10
- config: {eta: 0.2 + 0.75*x1, d: 2, m: 1000000000000000, loss: squared, rules: {knn: {neighbors: 20000000000}}}
  excess_risk: 1.74437e-09
- config: {eta: 0.45 + 0.4*cos(pi*x1), d: 1, m: 1000000000000000, loss: zero_one, rules: {knn: {neighbors: 4000000000000}}}
  excess_risk: 1.36940e-13
- config: {eta: 0.45 + 0.4*cos(pi*x1), d: 2, m: 1000000000000, loss: zero_one, rules: {knn: {neighbors: 2000000000}}}
  excess_risk: 1.41273e-09
- config: {eta: 0.2 + 0.75*x1, d: 1, m: 1000000000000, loss: squared, marginal: {beta: [2, 4]}, rules: {knn: {neighbors: 5000000000}}}
  excess_risk: 1.94651e-06
- config: {eta: 0.2 + 0.75*x1, d: 1, m: 1000000000000, loss: zero_one, marginal: {beta: [2, 4]}, rules: {knn: {neighbors: 5000000000}}}
  excess_risk: 1.19146e-10
- config: {eta: 0.2 + 0.75*x1, d: 2, m: 80, loss: zero_one, rules: {kernel: {bandwidth: 0.12, shape: window}}}
  excess_risk: 6.86456e-02
- config: {eta: 0.45 + 0.4*cos(pi*x1), d: 1, m: 50, loss: squared, rules: {kernel: {bandwidth: 0.04, shape: window}}}
  excess_risk: 5.61655e-02
- config: {eta: 0.45 + 0.4*cos(pi*x1), d: 2, m: 100000000000000, loss: squared, rules: {kernel: {bandwidth: 0.004, shape: window}}}
  excess_risk: 6.49771e-11
