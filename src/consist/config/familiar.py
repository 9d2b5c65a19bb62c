"""Habits from scikit-learn and from R's randomForest and ranger: their names for our parameters, and their shares.

Their names only lead to a message that gives ours. Several differ from ours in meaning, as `nodesize` does, and a
user's own rule may have a parameter of any of these names.
"""

from collections.abc import Collection
from decimal import Decimal

from consist import formula
from consist.messages import ConfigError, mistake, note
from consist.plugins.parameters import Params

_THEIR_NAMES = {
    "n_trees": ("ntree", "ntrees", "num_trees", "n_estimators"),
    "max_features": ("mtry",),
    "min_leaf": ("nodesize", "min_node_size", "min_bucket", "min_samples_leaf", "min_samples_split"),
    "subsample": ("sampsize", "sample_fraction", "max_samples"),
    "k": ("maxnodes", "max_leaf_nodes"),
    "depth": ("max_depth",),
    "neighbors": ("n_neighbors",),
}
_OURS = {theirs: ours for ours, names in _THEIR_NAMES.items() for theirs in names}
# Counts that scikit-learn also takes as a share, and what they are a share of.
WHOLES = {"subsample": "m", "max_samples": "m", "max_features": "d"}
# What scikit-learn's words for max_features are as formulas.
_FEATURES = {"sqrt": "floor(sqrt(d))", "log2": "floor(log2(d))", "none": "d"}


def other_name(key: str, kind: str) -> ConfigError | None:
    """Return a ConfigError that gives our name for a key of scikit-learn's or R's, such as `mtry`, or else None.

    The key is in its standard spelling, and `kind` is the code of the word that errors use for it.
    """
    ours = _OURS.get(key.replace(".", "_"))
    return mistake("config.other_name", kind=note(kind), name=key, ours=note(f"config.our_{ours}")) if ours else None


def check_word(parameter: str, text: str, variables: Collection[str]) -> None:
    """Raise a ConfigError that gives the formula, if `max_features` is one of scikit-learn's words, such as sqrt.

    `parameter` is the name of the parameter being read, and `text` its value. A word that is one of the config's own
    `variables` is accepted.
    """
    if parameter == "max_features" and text.lower() in _FEATURES and text not in variables:
        raise mistake("config.features_word", text=text, formula=_FEATURES[text.lower()])


def may_mean_all(tree: formula.Tree, params: Params) -> bool:
    """Return True if a count is 1 but is not typed as a plain 1: it is 1.0, or 2/2, or a param with such a value.

    To scikit-learn 1.0 is a proportion and means all points or features, whereas here it means one.
    """
    if isinstance(tree, str):
        return any(may_mean_all(getattr(value, "source", value), {}) for value in params.get(tree, ()))
    if isinstance(tree, Decimal):
        return tree == 1 and str(tree) != "1"
    return formula.bind(tree, {name: sweep[0] for name, sweep in params.items() if len(sweep) == 1}) == 1
