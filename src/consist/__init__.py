"""Monte Carlo consistency curves. The public API is `__all__`; every submodule is internal."""

TYPE_CHECKING = False  # the command starts here, and imports nothing until it can take a Ctrl-C
if TYPE_CHECKING:
    from consist.api import Result, load, report, simulate, verify
    from consist.estimators import estimator
    from consist.messages import ConfigError, RunError
    from consist.plugins.decorators import classifier_rule, eta_problem, partition_rule
    from consist.plugins.recording import record

__version__ = "0.3.0"
__all__ = [
    "ConfigError",
    "Result",
    "RunError",
    "classifier_rule",
    "estimator",
    "eta_problem",
    "load",
    "partition_rule",
    "record",
    "report",
    "simulate",
    "verify",
]


def __getattr__(name: str) -> object:
    """Return a name of the public API, importing its module only now, so that `import consist` is quick."""
    from importlib import import_module

    for home in ("messages", "api", "plugins.decorators", "plugins.recording", "estimators") if name in __all__ else ():
        if hasattr(module := import_module(f"consist.{home}"), name):
            return getattr(module, name)
    raise AttributeError(name)


def __dir__() -> list[str]:
    """Return the public names, for completion in a notebook."""
    return [*__all__, "__version__"]
