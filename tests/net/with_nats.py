"""Runs a test program beside a private NATS server: with_nats.py COMMAND...

The program finds the server in ENTDEF_TEST_NATS, and gives orders on its standard input, which is a
socket. Each is answered once it has been carried out.
"""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
import servers  # noqa: E402


def obey(order, server):
    verb, _, config = order.partition(" ")
    if verb == "start":
        server.stop(crash=True)
        (server.folder / "nats.conf").write_text(config + "\n")
        server.start()
    elif verb in ("stop", "kill"):
        server.stop(crash=verb == "kill")
    else:
        server.send_signal({"stall": signal.SIGSTOP, "resume": signal.SIGCONT}[verb])


def main():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with servers.nats() as server:
        program = subprocess.Popen(
            sys.argv[1:], env={**os.environ, "ENTDEF_TEST_NATS": server.location}, stdin=theirs)
        theirs.close()
        while order := ours.recv(100):
            obey(order.decode(), server)
            ours.send(b".")
        return program.wait()


sys.exit(main())
