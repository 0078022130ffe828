"""Cases: their probes, blind review, opinions, archives and reports."""
