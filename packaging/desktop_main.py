"""Where the desktop application starts."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    # A windowed executable on Windows has no streams, and libraries assume that they exist.
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: PTH123, SIM115
    # A worker is this same executable, and goes no further than this line.
    multiprocessing.freeze_support()

    from facetool.__main__ import main

    main()
