"""The public API, which wires the layers below together."""
