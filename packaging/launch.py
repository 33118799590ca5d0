"""What both programs of the self-contained folder run."""

import sys
from pathlib import Path

from qa_anomaly.__main__ import main, window

window() if Path(sys.executable).stem.endswith("-window") else main()
