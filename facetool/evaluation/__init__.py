"""Accuracy by cohort: metrics as pure functions of scores, and the report of them."""

DEFAULT_FAR = 0.001
