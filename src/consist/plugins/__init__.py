"""Everything about users' own code: their rules, their problems and their laws of X.

- `decorators`, `parameters` and `loading` turn functions and plugin files into rules and problems.
- `rules`, `estimators`, `predictions` and `cell_names` run a user's rule; `problems` and `samplers` run a problem.
- `generators`, `seeds`, `isolation` and `earlier_fits` keep replicates independent. `attributes` finds what they reset.
- `fingerprints`, `libraries` and `numba_cache` notice edits, so that no stale result is reused.
- `recording` collects warnings and measurements, and `sklearn_settings` carries scikit-learn's settings to workers.
"""
