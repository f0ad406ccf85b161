"""Runs a stage from this repository's source. A small project calls the installed library."""

import runpy
import sys
from pathlib import Path

# A queued experiment must run the code that was queued, not the installed copy.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
runpy.run_module("cifarlab.pipeline", run_name="__main__")
