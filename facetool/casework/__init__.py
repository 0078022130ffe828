"""The record of what examiners did."""
