"""Data to analyse: reports of our own surveys, and responses to studies run elsewhere."""
