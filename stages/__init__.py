"""One script per DVC stage. Each wires the package's folders together."""

import signal
import sys
from pathlib import Path

# A queued experiment must run the code that was queued, not the installed copy.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))

# Imports take seconds, and Ctrl-C during them needs no traceback.
signal.signal(signal.SIGINT, signal.SIG_DFL)
