"""The example configs, installed as `consist.examples` for `consist init`."""
