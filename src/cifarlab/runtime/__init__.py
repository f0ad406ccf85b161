"""The saved model: its file, and how it is run. Scores and predictions both come from here."""
