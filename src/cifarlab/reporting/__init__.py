"""Figures, the HTML page, the terminal's table and the files that DVC shows."""
