"""A case's two PDF reports: the full one for disclosure, and one page for each lead."""
