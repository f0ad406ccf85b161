"""Hyperparameter search: Optuna chooses, Dask runs, MLflow records."""
