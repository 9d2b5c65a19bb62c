"""The expected loss of a tree or a forest at a test point, given its cells there, with no training set.

trees.py          a forest as this engine sees it, and its cells around given points
resampling.py     what one tree sees of the training points in its cell
zero_one.py       the chance of a wrong vote
plurality.py      the same for one tree and several classes
squared.py        the squared bias and the variance of an average of trees (with the kernels of pairs.py)
squared_votes.py  the same for the share of trees that vote +1
tallies.py        the counts and label sums in all cells at once (with the kernels of label_sums.py)
counts.py         random counts, up to 10¹⁸
"""
