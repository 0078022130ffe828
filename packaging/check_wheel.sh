#!/usr/bin/env bash
# Build the wheel, install it alone outside the checkout, enrol the London set's neutral photos,
# and require a smiling probe at rank 1.   Usage: packaging/check_wheel.sh LONDON_FOLDER
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
london=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
venv/bin/pip install --quiet dist/facetool-*.whl

export FACETOOL_WORKSPACE="$scratch/workspace"
venv/bin/facetool enroll "$london"/images/*_neutral_front.jpg
venv/bin/facetool search "$london/images/001_smiling_front.jpg" --gender female --json > result.json
venv/bin/python -c '
import json
top = json.load(open("result.json"))["candidates"][0]["subject"]
assert top == "001_neutral_front", top
print("The installed wheel finds the probe at rank 1.")'
