"""From a plan to stored replicates. Nothing here knows a rule by name."""
