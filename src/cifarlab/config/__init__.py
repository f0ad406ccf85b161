"""Parameters, recipes and the project on disk."""
