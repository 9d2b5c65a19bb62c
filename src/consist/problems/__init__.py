"""Distributions with a known η. No files, no printing."""
