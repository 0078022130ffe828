"""Matcher families, deep model packs, and the matchers that a workspace holds."""
