"""The demo: people who do not exist, a tour of probes, a worked case and a study."""
