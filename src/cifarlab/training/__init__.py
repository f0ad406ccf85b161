"""The one training path, shared by every model, recipe and sweep."""
