#!/usr/bin/env bash
# Run the tests with each dependency of consist at the lowest version that pyproject.toml allows.
# Any arguments go to pytest. The tools of the tests have no bounds, so they are installed at their newest.
set -euo pipefail
cd "$(dirname "$0")/.."
uv=${UV:-.venv/bin/uv}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$uv" venv --quiet --python .venv/bin/python "$scratch/venv"
python=$scratch/venv/bin/python
"$uv" pip compile --quiet --python "$python" --resolution lowest-direct --extra cluster pyproject.toml -o "$scratch/lowest.txt"
"$uv" pip install --quiet --python "$python" --constraint "$scratch/lowest.txt" --editable '.[dev]'
NUMBA_CACHE_DIR=$scratch/kernels "$python" -m pytest "$@"
