name: Desktop builds

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable ".[test]"
      # With CI set, a test that lacks dlib or strace would fail instead of skipping.
      - run: env -u CI python -m pytest -q

  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libxcb-image0 \
            libxcb-render-util0

      - run: python packaging/build_desktop.py

      - name: Enrol on every core, search, and print a report
        env:
          FACETOOL_WORKSPACE: ${{ runner.temp }}/workspace
          FACETOOL: ${{ runner.os == 'macOS' && 'dist/facetool.app/Contents/MacOS' || 'dist/facetool' }}/facetool
        run: |
          "$FACETOOL" demo --no-gui
          "$FACETOOL" enroll resources/demo/gallery.csv
          "$FACETOOL" case new first
          "$FACETOOL" search resources/demo/probes/D-016.jpg --case first --top 1 | grep -E '^ *1 .*D-016'
          "$FACETOOL" report first --out build/report.pdf

      # An artifact would lose the links and the executable bits.
      - name: Pack
        env:
          FOLDER: ${{ runner.os == 'macOS' && 'facetool.app' || 'facetool' }}
        run: tar -czf "facetool-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C dist "$FOLDER"
      - uses: actions/upload-artifact@v4
        with:
          name: facetool-${{ runner.os }}
          path: facetool-*.tar.gz
          if-no-files-found: error
