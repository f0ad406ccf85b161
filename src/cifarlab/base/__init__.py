"""What every folder needs: errors, files, progress, threads and paths."""
