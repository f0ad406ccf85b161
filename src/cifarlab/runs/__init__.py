"""What a run stores, and how runs are ranked."""
