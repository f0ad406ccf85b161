"""Using a saved model: predict, serve and export."""
