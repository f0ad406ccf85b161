"""Public data sets: a manifest says where each is, and what it must hold."""
