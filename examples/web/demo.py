"""Starts the skirmish server, and serves the page on which a person plays among its bots."""

import argparse
import json
import signal
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread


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


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run demo web", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--port", type=int, default=0, help="of the page; by default, any that is free"
    )
    parser.add_argument(
        "--bots", type=int, default=5, choices=range(11), metavar="N", help="0 to 10; by default, 5"
    )
    options = parser.parse_args()
    try:
        pages = ThreadingHTTPServer(
            ("127.0.0.1", options.port), partial(Page, directory=options.programs / "site")
        )
    except (OSError, OverflowError) as error:
        parser.error(f"cannot serve the page on port {options.port}: {error}")
    # The server ends when its input closes, so it cannot outlive this.
    with subprocess.Popen(
        [options.programs / "web-server", str(options.bots)],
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
        print(
            f"Open http://127.0.0.1:{pages.server_port}/ to play, "
            "and in a second window to meet yourself.\n"
            f"The game is on WebSocket port {json.loads(Page.settings)['port']}. Ctrl-C ends it.",
            flush=True,
        )
        return server.wait()


sys.exit(main())
