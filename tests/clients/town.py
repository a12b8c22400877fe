"""Runs town.c. A test's arguments are: ENTDEF SCHEMA TOWN FIRST_SERVER FIRST_CLIENT"""

import os
import subprocess
import sys
from pathlib import Path

SCHEMA, TOWN, FIRST_SERVER, FIRST_CLIENT = (Path(path).resolve() for path in sys.argv[2:])


class Town:
    def __init__(self, *origins):
        self.process = subprocess.Popen(
            [TOWN, *origins], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.udp, self.web = map(int, self.said().split())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if self.process.returncode is None:
            self.process.communicate(timeout=60)
        assert self.process.returncode == 0

    def said(self):
        return self.process.stdout.readline().strip()


def join_over_enet(port, name):
    """Returns the status with which the manual's client ends, and what it prints."""
    done = subprocess.run(
        [FIRST_CLIENT],
        env={**os.environ, "PORT": str(port), "NAME": name},
        stdout=subprocess.PIPE,
        text=True,
        timeout=60,
    )
    return done.returncode, done.stdout
