"""Accuracy by cohort: metrics as pure functions of scores, and the report of them."""
