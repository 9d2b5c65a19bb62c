# Lemma 6.5: is a forest's excess risk at most twice its trees', with or without the bootstrap?
#
# Yes. With η below 1/2 everywhere, two trees come near the bound, because a split vote goes to +1.
# More trees then bring the excess far below that of one.
# Figures: excess_by_n_trees

title: "Lemma 6.5: a forest against its trees"
eta: 0.3
d: 2
m: [100, 1000]
k: m^0.6
n_trees: [1, 2, 3, 4, 5, 9, 17, 33]
rules:
  - random_forest: {bootstrap: [false, true]}
replicates: 1000
test_points: 1024
diagnostics: false
