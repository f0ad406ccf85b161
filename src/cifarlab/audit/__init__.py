"""Finds what to fix in the data, as plain functions of labels, features and pixels."""
