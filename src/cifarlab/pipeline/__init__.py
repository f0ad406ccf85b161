"""Each stage as a function, and what it depends on."""
