"""Builds a small game with the recipes in docs/building.md, and checks the rebuild rules."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, read, run, write

GAME = ROOT / "tests/consumer/game"
IMPORTED = "shared parts/héros.def"


def recipe(heading):
    section = read(ROOT / "docs/building.md").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    text = re.search(r"^```\w+\n(.*?)^```", section, re.MULTILINE | re.DOTALL)[1]
    assert len(text.splitlines()) <= 10, f"the recipe for {heading} is longer than ten lines"
    return text


def isolate():
    """Keeps the caller's settings out, and the builds cheap."""
    for name in ["CC", "LDFLAGS", "DESTDIR", "MAKEFLAGS", "PKG_CONFIG_PATH", "CMAKE_GENERATOR"]:
        os.environ.pop(name, None)
    os.environ.update(CFLAGS="-O0 -g0", CFLAGS_FOR_BUILD="-O0 -g0", CCACHE_DISABLE="1",
                      LC_ALL="C.UTF-8", GIT_CONFIG_GLOBAL=os.devnull)


def snapshot(repository):
    """Makes a git repository of the sources as they are now, committed or not."""
    def is_built(folder, names):
        return [name for name in names if name in (".git", "build", "node_modules", "__pycache__")
                or Path(folder, name, "meson-private").exists()]

    shutil.copytree(ROOT, repository, ignore=is_built, symlinks=True)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, "init", "-q")
    run(*git, "add", "-A")
    run(*git, "commit", "-q", "-m", "Snapshot")
    return repository


def start_game(files):
    """Enters a new project, which has these files beside the game's."""
    os.mkdir("mon jeu à moi")
    os.chdir("mon jeu à moi")
    shutil.copy(GAME / "main.c", ".")
    write("game.def", read(GAME / "game.def").replace("creature.def", IMPORTED))
    for name, text in {IMPORTED: read(GAME / "creature.def"), **files}.items():
        write(name, text)


def subproject_files(repository):
    wrap = re.sub(r"https:\S+", repository.as_uri(), recipe("A Meson subproject"))
    return {"meson.build": recipe("Meson"), "subprojects/entdef.wrap": wrap}


def times(*patterns):
    paths = (path for each in patterns for path in Path().rglob(each))
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


def edit(path, text):
    """Makes it newer than every other file, however coarse the clock is."""
    newest = max(times("*").values())
    while os.stat(write(path, text)).st_mtime_ns <= newest:
        pass


def check_rebuilds(command, server):
    def build():
        """What the build did: it generated, it compiled, both or neither."""
        before = times("*.o", "server")
        log = run(*command).stdout
        return ["generated"] * bool(re.search(r"Generating .*game| gen game", log)) + \
            ["compiled"] * (times("*.o", "server") != before)

    def step(did, hp):
        assert (found := build()) == did, f"expected {did}, found {found}"
        assert run(server).stdout == f"{hp} hp\n"
        assert (found := build()) == [], f"a second build {found}"

    step(["generated", "compiled"], 100)
    edit(IMPORTED, read(IMPORTED).replace("100", "75"))
    step(["generated", "compiled"], 75)
    for path in [IMPORTED, "game.def"]:
        edit(path, "# A remark.\n" + read(path))
        step(["generated"], 75)

    good = read(IMPORTED)
    edit(IMPORTED, good.replace("i32", "i33"))
    for _ in range(2):
        failed = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert failed.returncode and "héros.def:3:7: error" in failed.stdout + failed.stderr
    edit(IMPORTED, good)
    step(["generated"], 75)

    os.remove(IMPORTED)
    write("moved.def", good.replace("75", "50"))
    edit("game.def", read("game.def").replace(IMPORTED, "moved.def"))
    step(["generated", "compiled"], 50)
