"""Collections of photos and videos, with their faces grouped by person."""
