#!/usr/bin/env bash
# Install facetool with no extra, in a clean environment outside the checkout, and use it.
# Usage: [PYTHON=python3.13] packaging/check_install.sh wheel|sdist|git...
# `git` installs the last commit, and the others install the working tree.
set -euo pipefail
unset PYTHONPATH
checkout=$(cd "$(dirname "$0")/.." && pwd)
faces=$checkout/resources/demo
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Requires the command to exit with 1, and to say the words.
refuses() {
    local status=0
    venv/bin/facetool "${@:2}" > refusal.txt 2>&1 || status=$?
    if [ "$status" != 1 ] || ! grep -qF "$1" refusal.txt; then
        cat refusal.txt
        return 1
    fi
}

for kind in "${@:-wheel}"; do
    mkdir "$scratch/$kind" && cd "$scratch/$kind"
    export FACETOOL_WORKSPACE="$PWD/workspace" XDG_CACHE_HOME="$PWD/cache"
    # pip keeps its usual cache of downloads.
    pip=(env -u XDG_CACHE_HOME venv/bin/pip --quiet)
    "${PYTHON:-python3}" -m venv venv
    case $kind in
        wheel)
            "${pip[@]}" wheel --no-deps --wheel-dir dist "$checkout"
            "${pip[@]}" install dist/facetool-*.whl
            ;;
        sdist)
            "${pip[@]}" install --target builder build
            PYTHONPATH=builder venv/bin/python -m build --quiet --sdist --outdir dist "$checkout"
            "${pip[@]}" install dist/facetool-*.tar.gz
            ;;
        git) "${pip[@]}" install "git+file://$checkout" ;;
        *) echo "$kind is not wheel, sdist or git" >&2 && exit 2 ;;
    esac

    venv/bin/facetool demo --json > demo.json
    venv/bin/facetool enroll "$faces"/gallery/D-0[0-4]*.jpg
    venv/bin/facetool search "$faces/probes/D-016.jpg" --gender male --json > search.json
    venv/bin/python - << 'PYTHON'
import json

demo, search = (json.load(open(name)) for name in ("demo.json", "search.json"))
assert demo["stands_out"] and demo["mate"] == demo["candidates"][0]["subject"], demo
assert search["candidates"][0]["subject"] == "D-016", search
PYTHON

    printf '\0\0\0\030ftypheic\0\0\0\0mif1heic' > photo.heic
    printf '\0\0\0\030ftypisom\0\0\0\0isomavc1' > clip.mp4
    refuses "facetool[heic]" search photo.heic
    refuses "facetool[video]" cluster clip.mp4
    refuses "facetool[dask]" enroll "$faces/probes/D-016.jpg" --scheduler "no cluster"
    echo "$kind, $(venv/bin/python --version): the demo and a search work, and missing extras are named."
    rm -rf venv
done
