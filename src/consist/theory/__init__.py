"""Bounds, exact values and limits, as pure functions."""
