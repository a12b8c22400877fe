"""Starts the skirmish server, and serves the page on which a person plays among its bots."""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import IO


class Page(SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript", ".wasm": "application/wasm"}
    settings = b""

    def do_GET(self) -> None:
        if self.path != "/settings.json":
            super().do_GET()
            return
        self.send_response(200)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(self.settings)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Prefabs:
    """Compiles the schema's prefabs again whenever a file beside it is saved."""

    def __init__(self, programs: Path, schema: Path, output: Path) -> None:
        self.command = [f"{programs}/../../compiler/entdef", "prefabs", f"{schema}", f"-o{output}"]
        self.folder = schema.parent

    def compile(self) -> bool:
        return subprocess.run(self.command).returncode == 0

    def look(self) -> dict[Path, int]:
        times = {}
        for path in self.folder.glob("*"):
            with suppress(OSError):  # a program that saves it may take it away for a moment
                if path.suffix.lower() in (".csv", ".tsv", ".def"):
                    times[path] = path.stat().st_mtime_ns
        return times

    def watch(self, compiled: dict[Path, int], server: IO[bytes]) -> None:
        """A file is read once it has stopped changing, so that half of one is not taken."""
        seen = compiled
        with suppress(OSError, ValueError):  # the server has ended
            while True:
                time.sleep(0.2)
                before, seen = seen, self.look()
                if seen == before != compiled:
                    compiled = seen
                    if self.compile():
                        server.write(b"\n")
                        server.flush()


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run demo web", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--port", type=int, default=0, help="of the page; by default, any that is free"
    )
    parser.add_argument(
        "--bots", type=int, default=5, choices=range(11), metavar="N", help="0 to 10; by default, 5"
    )
    parser.add_argument(
        "--schema",
        type=Path,
        default=Path(__file__).with_name("wolves.def"),
        metavar="FILE",
        help="whose prefabs the game follows; by default, examples/web/wolves.def",
    )
    options = parser.parse_args()
    scratch = tempfile.TemporaryDirectory()
    output = Path(scratch.name, "prefabs")
    prefabs = Prefabs(options.programs, options.schema, output)
    compiled = prefabs.look()
    if not prefabs.compile():
        return 1
    try:
        pages = ThreadingHTTPServer(
            ("127.0.0.1", options.port), partial(Page, directory=options.programs / "site")
        )
    except (OSError, OverflowError) as error:
        parser.error(f"cannot serve the page on port {options.port}: {error}")
    # The server ends when its input closes, so it cannot outlive this.
    with scratch, subprocess.Popen(
        [options.programs / "web-server", str(options.bots), output],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as server:
        assert server.stdin and server.stdout
        Page.settings = server.stdout.readline()
        if not Page.settings:
            return 1
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: server.stdin and server.stdin.close())
        Thread(target=pages.serve_forever, daemon=True).start()
        Thread(target=prefabs.watch, args=(compiled, server.stdin), daemon=True).start()
        print(
            f"Open http://127.0.0.1:{pages.server_port}/ to play, "
            "and in a second window to meet yourself.\n"
            f"Save a change to a sheet in {options.schema.parent}, and the monsters change.\n"
            f"The game is on WebSocket port {json.loads(Page.settings)['port']}. Ctrl-C ends it.",
            flush=True,
        )
        return server.wait()


sys.exit(main())
