"""Two people play the web demo in Chromium.

usage: demo_test.py ENTDEF PROGRAMS
With ENTDEF_PICTURE set, it also writes the README's picture there.
"""

import base64
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, main, read, write
from browser import Browser  # harness finds its folder

PROGRAMS = Path(sys.argv[2]).resolve()
HOSTILE = "<b id=x>é&amp;</b>"


@contextmanager
def demo(*options, stderr=None):
    command = [
        sys.executable,
        "-B",
        ROOT / "examples/web/demo.py",
        "--programs",
        PROGRAMS,
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()
    assert process.returncode == 0


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def text_of(page, name):
    return page.each(f"#{name}")[0]


def submit(page, name):
    wait_for(lambda: not page.evaluate("play.disabled"))
    page.evaluate("document.getElementById('name').select()")
    page.call("Input.insertText", text=name)
    page.evaluate("play.click()")


def join(page, address, name):
    page.call(
        "Emulation.setDeviceMetricsOverride",
        width=1280,
        height=720,
        deviceScaleFactor=1,
        mobile=False,
    )
    page.open(address)
    submit(page, name)
    wait_for(lambda: text_of(page, "hero") == name)


def places(page):
    rows = page.each("#players li", "[...node.children].map(cell => cell.textContent)")
    return {name: tuple(map(int, place.split(", "))) for name, place in rows}


def monsters(page):
    return page.each("#monsters li", "node.firstChild.textContent")


@contextmanager
def holding(page, code):
    page.call("Input.dispatchKeyEvent", type="keyDown", code=code)
    yield
    page.call("Input.dispatchKeyEvent", type="keyUp", code=code)


def set_slider(page, name, value):
    page.evaluate(f"{name}.value = {value}")
    wait_for(lambda: text_of(page, f"{name}-shown").startswith(str(value)))


def walk(walker, name, watcher, code, axis):
    start = wait_for(lambda: places(watcher).get(name))[axis]
    with holding(walker, code):
        wait_for(lambda: places(watcher)[name][axis] >= start + 3)
    wait_for(
        lambda: all(abs(a - b) <= 1 for a, b in zip(places(watcher)[name], places(walker)[name]))
    )


def test_two_players_see_each_other_move():
    with demo("--bots", "2") as address, Browser() as ann, Browser() as bob:
        join(ann, address, "Ann")
        join(bob, address, HOSTILE)
        walk(ann, "Ann", bob, "KeyD", 0)
        set_slider(bob, "delay", 100)
        set_slider(bob, "loss", 10)
        walk(bob, HOSTILE, ann, "KeyW", 1)
        assert not ann.each("#x") and not bob.each("#x")
        assert {"Alder", "Birch"} & set(places(ann))  # over ENet, and one is of her team
        assert re.fullmatch(
            r"[1-9]\d* bytes/s",
            wait_for(lambda: text_of(ann, "bytes").lstrip("0 bytes/") and text_of(ann, "bytes")),
        )

        bob.open(address)  # he leaves
        wait_for(lambda: HOSTILE not in places(ann))
        submit(bob, "x" * 21)
        wait_for(lambda: text_of(bob, "trouble") == "That name is too long.")


def test_a_hero_is_predicted_and_its_bag_follows():
    with demo("--bots", "0") as address, Browser() as page:
        join(page, address, "Ann")
        assert page.each("#bag li") == ["3herb"]
        page.evaluate("bag.firstChild.click()")
        wait_for(lambda: not page.each("#bag li"))
        # Nothing reaches the server in this time.
        page.evaluate("delay.max = 60000")
        set_slider(page, "delay", 60000)
        start = places(page)["Ann"][0]
        with holding(page, "KeyA"):
            wait_for(lambda: places(page)["Ann"][0] <= start - 3)


def test_the_designers_guide_changes_a_wolf_in_the_running_game():
    guide = read(ROOT / "docs/guides/designers.md")
    before, after = re.findall(r"(?s)```csv\n(.*?)```", guide)
    assert before == read(ROOT / "examples/web/wolves.csv") and "./run demo web\n" in guide
    write("schemas/skirmish.def", read(ROOT / "schemas/skirmish.def"))
    schema = write("examples/web/wolves.def", read(ROOT / "examples/web/wolves.def"))
    sheet = write("examples/web/wolves.csv", before)
    with open("log", "w") as log, demo("--bots", "0", "--schema", schema, stderr=log) as address:
        with Browser() as page:
            join(page, address, "Ann")
            wait_for(lambda: "Grey wolf" in monsters(page))
            Path(sheet).write_bytes(after.replace("\n", "\r\n").encode("utf-8-sig"))
            wait_for(lambda: {"Black wolf", "Winter wolf"} <= set(monsters(page)))
            assert "Grey wolf" not in monsters(page) and text_of(page, "hero") == "Ann"
            assert re.search(r"Reloaded. New prefabs: 1\. Changed defaults: 4\.", guide)
            assert "Reloaded. New prefabs: 1. Changed defaults: 4." in read("log")

            write(sheet, after.replace(",60,60,", ",6000,60,"))
            message = re.search(r"(?m)^wolves.csv:.*", guide)[0]
            wait_for(lambda: message in read("log"))
            write(sheet, after)
            write(schema, read(schema) + "@entity Snake(Monster) { venom: u8 }\n")
            wait_for(lambda: "Not reloaded: Snake is new, and is no prefab" in read("log"))
            assert "Black wolf" in monsters(page)


def take_picture(path):
    with demo() as address, Browser() as page:
        join(page, address, "Ada")
        set_slider(page, "delay", 40)
        while len(page.each("#bag li")) < 2 or int(text_of(page, "coins").split()[0]) < 30:
            with holding(page, "Space"):
                time.sleep(2)
        Path(path).write_bytes(base64.b64decode(page.call("Page.captureScreenshot")["data"]))


if "ENTDEF_PICTURE" in os.environ:
    take_picture(os.environ["ENTDEF_PICTURE"])
main(globals())
