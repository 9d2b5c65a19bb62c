"""From YAML, or a mapping, to a checked experiment. Neither numba nor matplotlib is loaded here."""

from consist.config.experiment import Experiment, load

__all__ = ["Experiment", "load"]
