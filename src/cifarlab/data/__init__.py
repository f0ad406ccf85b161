"""Sources become pixels, then splits, then .npy files. No TensorFlow and no MLflow."""
