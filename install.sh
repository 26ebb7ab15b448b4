#!/bin/sh
# Installs this checkout with the tested versions of its libraries, or replaces an earlier install.
# It puts `memctl` and `memd` in ~/.local/bin, and that folder on the PATH of new shells.
# uv does the work, from a temporary copy: it finds Python 3.14, or downloads it.
set -eu
checkout=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$scratch" # in the checkout, pyenv has no `python3` unless it has 3.14
python3 -m venv .
bin/python -m pip install --quiet 'uv>=0.14,<0.15'

cd "$checkout"
export UV_TOOL_BIN_DIR="$HOME/.local/bin"
"$scratch/bin/uv" tool install --quiet --reinstall --constraints requirements.lock .
"$scratch/bin/uv" tool update-shell || echo "Make sure that $UV_TOOL_BIN_DIR is on your PATH." >&2
"$UV_TOOL_BIN_DIR/memd" stop >/dev/null # it would go on running the old code; memctl starts it again
