"""A user's own images: which files there are, and the label and split of each."""
