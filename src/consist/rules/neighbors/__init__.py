"""Rules that average the labels of nearby points."""
