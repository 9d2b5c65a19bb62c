"""What a run shows: the terminal, figures, the report, exports and the explorer."""
