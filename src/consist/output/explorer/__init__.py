"""The explorer: one HTML file in which a class can watch the theorem happen.

Python only says what the page offers, and packs it. `model/` computes, in workers, and `view/` draws.
"""
