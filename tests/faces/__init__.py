"""The composite faces that tests and benchmarks use. See README.md."""

from pathlib import Path

FACES = Path(__file__).resolve().parent
