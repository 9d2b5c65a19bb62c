"""Trees whose cuts follow the data."""
