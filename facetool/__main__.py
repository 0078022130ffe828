"""Where the `facetool` command starts."""

import gc


def main() -> None:
    """Load the program and run the command line."""
    # Importing makes little garbage, and sweeping its objects again and again takes 0.1 s.
    gc.disable()
    from facetool.cli.main import run

    gc.freeze()
    gc.enable()
    run()


if __name__ == "__main__":
    main()
