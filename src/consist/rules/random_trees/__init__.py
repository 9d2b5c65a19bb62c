"""Trees whose cuts ignore the data."""
