"""Metrics and statistics, from arrays and stored records."""
