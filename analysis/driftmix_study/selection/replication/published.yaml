# What Sánchez, Dean and Neocleous (ICSTA 2023) printed. It is shown beside our results and never
# enters a computation of them.

table_3: # every p-value is given as below 0.0001
  Intercept: 0.91
  Selected: 0.01
  "True": -0.00
  Unbalanced: 0.06
  3 classes: -0.09
  SCBNSV: 0.02
  SCBSNSV: 0.02
  SCBSV: -0.04
  VD: 0.04
  VO: -0.09

gains: # points by which the selected variables beat the other sets; two very overlapping classes
  - { balanced: true, n_features: 4, all: 2, "true": 5 }
  - { balanced: true, n_features: 100, all: 32, "true": 10 }
  - { balanced: false, n_features: 4, all: 2.1, "true": 2.3 }
  - { balanced: false, n_features: 100, all: 8, "true": 3 }
