"""Grouping faces by person, as pure functions of templates and a matcher."""
