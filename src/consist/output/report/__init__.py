"""The HTML report, and a result as a notebook shows it."""
