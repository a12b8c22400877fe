"""Headless Chromium, driven over a pipe with its own DevTools protocol."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--remote-debugging-pipe"]


class Browser:
    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()

        def use_descriptors_3_and_4():
            spare = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
            os.dup2(spare[0], 3)
            os.dup2(spare[1], 4)

        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            [shutil.which("chromium") or "chromium-browser", *FLAGS, *as_root,
             f"--user-data-dir={self.profile.name}", "about:blank"],
            preexec_fn=use_descriptors_3_and_4, close_fds=False,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.input, self.output = open(our_input, "rb", 0), open(our_output, "wb")
        self.unread, self.last_id, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Network"]:
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        self.output.close()  # which ends the browser
        self.process.wait(60)
        self.input.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.input.read(65536)
            assert more, "Chromium has gone"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.output.write(json.dumps(request).encode() + b"\0")
        self.output.flush()
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, place):
        """A path, or an address on loopback."""
        self.events.clear()
        is_served = str(place).startswith("http://127.0.0.1:")
        url = place if is_served else Path(place).resolve().as_uri()
        loader = self.call("Page.navigate", url=url)["loaderId"]
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        while not any(each["loaderId"] == loader and each["name"] == "load"
                      for each in self.seen("Page.lifecycleEvent")):
            self.receive()

    def evaluate(self, script):
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in result, result
        assert not self.seen("Runtime.exceptionThrown"), self.seen("Runtime.exceptionThrown")
        return result["result"].get("value")

    def each(self, selector, expression="node.textContent"):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             f".map(node => {expression})")

    def follow(self, name):
        """Clicks an entity in the tree."""
        self.evaluate("new Promise(done => { addEventListener('hashchange', () => done());"
                      f"document.querySelector('#tree a[href=\"#{name}\"]').click() }})")

    def search(self, words):
        self.evaluate("search.focus(); search.select()")
        self.call("Input.insertText", text=words)
