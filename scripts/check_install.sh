#!/usr/bin/env bash
# Install consist in a new environment outside the checkout, and use it as a new user would.
# Usage: check_install.sh PYTHON [git]     A wheel by default; with "git", from the repository's URL.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$1" -m venv "$work/env"
if [ "${2:-}" = git ]; then
    "$work/env/bin/pip" install --quiet "git+file://$checkout"
else
    mkdir "$work/copy"  # so that no build folder is left in the checkout
    cp -R "$checkout"/{src,configs,pyproject.toml,README.md,LICENSE} "$work/copy"
    "$work/env/bin/pip" wheel --quiet --no-deps --wheel-dir "$work" "$work/copy"
    "$work/env/bin/pip" install --quiet "$work"/consist_sim-*.whl
fi
cd "$work"
env/bin/consist list > /dev/null
env/bin/consist init
env/bin/consist simulate config.yaml --quiet
env/bin/consist explore config.yaml --out page.html
env/bin/consist verify --help > /dev/null
env/bin/python -c "import consist.commands.verification.figure"
grep -q 'data:image/png' results/config/report.html
echo "The installed package works."
