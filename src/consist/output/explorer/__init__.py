"""The explorer: one HTML file in which a class can watch a rule become consistent as the sample grows.

Python only decides what the page contains (`content`, `from_config`) and packs it into one file (`page`). The rest is
JavaScript: `model/` draws samples and fits rules in web workers, and `view/` has the controls and the figures.
"""
