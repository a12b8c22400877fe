"""Runs a program that was built with ThreadSanitizer: under_tsan.py PROGRAM"""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from tsan import FIXED  # noqa: E402

command = FIXED + sys.argv[1:]
os.execvp(command[0], command)
