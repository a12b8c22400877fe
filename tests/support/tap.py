"""Runs the cases of a test script, and prints TAP."""

import os
import tempfile
import traceback


def run_cases(cases):
    """Takes functions by name. Each starts in an empty directory, and fails by raising."""
    home = os.getcwd()
    print(f"1..{len(cases)}", flush=True)
    for number, (name, case) in enumerate(cases.items(), 1):
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            try:
                case()
                print(f"ok {number} - {name}", flush=True)
            except Exception:
                print(f"not ok {number} - {name}", flush=True)
                traceback.print_exc()
            os.chdir(home)


def tests_in(namespace):
    return {name: test for name, test in namespace.items() if name.startswith("test_")}


def main(namespace):
    """Runs each function whose name starts with test_."""
    run_cases(tests_in(namespace))
