"""How to start a program that was built with ThreadSanitizer: put FIXED before its command."""

import os
import platform
import subprocess

os.environ["TSAN_OPTIONS"] = "halt_on_error=1 exitcode=66"

# Older sanitizer runtimes cannot start under the address randomization of newer kernels.
FIXED = ["setarch", platform.machine(), "-R"]
if subprocess.run(" ".join(FIXED) + " true", shell=True, capture_output=True).returncode:
    FIXED = []
