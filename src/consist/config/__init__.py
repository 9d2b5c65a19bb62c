"""From YAML, or a mapping, to checked settings."""
