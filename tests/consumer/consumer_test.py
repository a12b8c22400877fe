"""Installs entdef from its dist archive, and builds with it in each way that the docs show.

usage: consumer_test.py ENTDEF MODULE...
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, main, read, run, write
from recipes import check_rebuilds, isolate, recipe, snapshot, start_game, subproject_files

WORK = tempfile.TemporaryDirectory()
REPOSITORY = Path(WORK.name, "dépôt git")
HOME = Path(WORK.name, "my home")  # pkgconf 1.8 garbles accents for Meson
PREFIX = HOME / ".local"
MODULES = sys.argv[2:]


def title(module):
    return "entdef" if module == "core" else f"entdef-{module}"


def pkg_config(*words):
    return shlex.split(run("pkg-config", *words).stdout)


def exports(module):
    table = run("nm", "-D", "--defined-only", PREFIX / f"lib/lib{title(module)}.so").stdout
    return {line.split()[-1] for line in table.splitlines()}


def needed(binary):
    return re.findall(r"NEEDED +(\S+)", run("objdump", "-p", binary).stdout)


def declared():
    """The functions that each installed header declares, as gcc sees them."""
    headers = sorted(path.name for path in (PREFIX / "include/entdef").iterdir())
    write("all.c", "".join(f"#include <entdef/{header}>\n" for header in headers))
    run("gcc", "-c", "all.c", "-aux-info", "all.txt", *pkg_config("--cflags", *map(title, MODULES)))
    found = re.findall(r"/entdef/(\w+\.h):\d+:NC \*/ extern [^(]*?(\w+) \(", read("all.txt"))
    return {name: header for header, name in found}


def write_module_programs():
    """Writes MODULE.c for each module: a program that needs every one of its functions."""
    headers = declared()
    for module in MODULES:
        names = sorted(exports(module))
        includes = sorted({f"#include <entdef/{headers[name]}>\n" for name in names})
        write(f"{module}.c", "".join(includes) + "void (*volatile used[])(void) = {\n" +
              "".join(f"    (void (*)(void)){name},\n" for name in names) +
              "};\nint main(void) { return !used[0] || !*ent_status_text(ENT_OK); }\n")


def check_module_program(program, module, is_static):
    run(program)
    ours = [name.split(".")[0] for name in needed(program) if "entdef" in name]
    assert ours == [] if is_static else f"lib{title(module)}" in ours, (program, ours)


def only_entdef_static(flag):
    """Other libraries stay shared, and so do without the archives that they would need."""
    if flag.startswith("-lentdef"):
        return [f"-l:lib{flag[2:]}.a"]
    if flag.startswith("-l") and "/" not in run("gcc", f"-print-file-name=lib{flag[2:]}.so").stdout:
        return []
    return [flag]


def test_the_dist_archive_builds_and_installs():
    run("meson", "setup", "dist", snapshot(REPOSITORY), "-Dauto_features=disabled")
    run("meson", "dist", "-C", "dist", "--no-tests", "--formats", "gztar")
    shutil.unpack_archive(next(Path("dist/meson-dist").glob("entdef-*.tar.gz")), "déballé ici")
    os.chdir(next(Path("déballé ici").iterdir()))
    run("env", f"HOME={HOME}", "sh", "-ec", recipe("Installing"))
    # A header may be missing only if it is that of a module that cannot be built here.
    for header in (ROOT / "runtime/include/entdef").iterdir():
        is_left_out = header.stem not in MODULES and f"libentdef-{header.stem}" in read(header)
        is_left_out |= header.stem == "script" and not {"lua", "python"} & set(MODULES)
        assert is_left_out or (PREFIX / "include/entdef" / header.name).exists(), header


def test_a_subproject_from_a_git_url():
    start_game(subproject_files(REPOSITORY))
    run("env", "-u", "PKG_CONFIG_PATH", "-u", "CMAKE_PREFIX_PATH",
        "meson", "setup", "build", "--force-fallback-for=entdef")
    check_rebuilds(["ninja", "-C", "build"], "build/server")
    assert not [name for name in needed("build/server") if "entdef" in name]
    assert not list(Path("build").rglob("libentdef-systems.a")), "an unused module was built"
    assert run("meson", "introspect", "build", "--installed").stdout.strip() == "{}"


def test_the_tutorial():
    def blocks(language):
        return re.findall(f"```{language}\n(.*?)```", read(ROOT / "docs/guides/tutorial.md"), re.S)

    def follow():
        # A shell's $(...) cannot read the space in the prefix's name.
        return run("env", f"PATH={PREFIX}/bin:{os.environ['PATH']}", "sh", "-ec",
                   *(block.replace("\ncc ", "\neval cc ") for block in blocks("sh"))).stdout

    if "store" in MODULES:
        write("mine.def", *blocks("entdef"))
        write("main.c", "".join(blocks("c")))
        assert [follow()] == blocks("text")
        write("mine.def", read("mine.def").replace("  gold:", "  lamp: bool @persistent,\n  gold:"))
        assert "with 28 gold" in follow()


def test_meson():
    start_game({"meson.build": recipe("Meson")})
    run("meson", "setup", "build")
    check_rebuilds(["ninja", "-C", "build"], "build/server")


def test_meson_through_the_cmake_package():
    start_game({"meson.build": recipe("Meson")})
    log = run("env", "-u", "PKG_CONFIG_PATH", "meson", "setup", "build").stdout
    assert "Found CMake" in log, log
    run("ninja", "-C", "build")
    assert run("build/server").stdout == "100 hp\n"


def test_a_schema_may_have_the_name_of_a_runtime_header():
    for name in "entdef", "world":
        run(PREFIX / "bin/entdef", "gen", write(f"{name}.def", "@entity A { hp: u8 }"), "-o", ".")
        run("gcc", "-fsyntax-only", f"{name}.c", *pkg_config("--cflags", "entdef"))


def test_make():
    start_game({"Makefile": recipe("Make")})
    check_rebuilds(["make", "-j4"], "./server")


def check_cmake(generator):
    start_game({"CMakeLists.txt": recipe("CMake")})
    run("cmake", "-B", "build", "-G", generator)
    check_rebuilds(["cmake", "--build", "build", "-j4"], "build/server")


def test_cmake_with_make():
    check_cmake("Unix Makefiles")


def test_cmake_with_ninja():
    check_cmake("Ninja")


def test_cmake_makes_a_server_and_a_client_at_once_from_a_moved_prefix():
    start_game({
        "CMakeLists.txt": recipe("CMake") + """
            add_subdirectory(client)
            entdef_generate(TARGET protocol SCHEMAS client/all.def NAME game CLIENT IMPORT_DIRS .)
        """,
        "client/CMakeLists.txt": """
            add_library(protocol)
            add_executable(client main.c)
            target_link_libraries(client protocol)
        """,
        "client/all.def": '@import "game.def"',
        "client/main.c": '#include "game.h"\nint main(void) { return !game_client_schema.name; }',
    })
    moved = Path("déplacé ici").resolve()
    PREFIX.rename(moved)
    try:
        run("cmake", "-B", "build", f"-Dentdef_ROOT={moved}")
        run("cmake", "--build", "build", "-j8")
        assert run("build/server").stdout == "100 hp\n"
        run("build/client/client")
    finally:
        moved.rename(PREFIX)
    assert "password" in read("build/entdef/server/game.h")
    assert "password" not in read("build/entdef/protocol/game.h")


def test_parallel_runs_into_one_directory_do_not_collide():
    gen = [PREFIX / "bin/entdef", "gen", "--name", "game", "-o"]
    wholes = []
    for index in range(2):
        write(f"{index}.def", "".join(f"@entity E{index}x{n} {{ a: u8 }}\n" for n in range(200)))
        run(*gen, f"alone{index}", f"{index}.def")
        wholes.append(read(f"alone{index}/game.h"))
    runs = [subprocess.Popen([*gen, "new/out", f"{index % 2}.def", "--stamp", "new/out/stamp"])
            for index in range(16)]
    while any(each.poll() is None for each in runs):
        assert not os.path.exists("new/out/game.h") or read("new/out/game.h") in wholes
    assert [each.returncode for each in runs] == [0] * 16 and read("new/out/game.h") in wholes
    assert sorted(os.listdir("new/out")) == ["game.c", "game.h", "stamp"]


def test_cmake_names_each_mistake():
    for old, new, message in [
        ("REQUIRED", "REQUIRED COMPONENTS stoer", "no component 'stoer'; it has "),
        ("REQUIRED", "999 REQUIRED", 'compatible with requested version "999"'),
        ("SCHEMAS", "SCHEMA", "usage: entdef_generate(TARGET"),
        ("TARGET server", "TARGET sever", "there is no target 'sever'"),
        ("server C)", "server NONE)", "add C to project()'s languages"),
    ]:
        write("CMakeLists.txt", recipe("CMake").replace(old, new))
        errors = run("cmake", "-B", "build", status=1).stderr
        assert message in " ".join(errors.split()), errors


def test_the_libraries_export_the_public_api_and_nothing_else():
    headers = declared()
    exported = [name for module in MODULES for name in exports(module)]
    assert sorted(exported) == sorted(headers), set(exported) ^ set(headers)
    for module in set(MODULES) - {"core"}:
        assert f"{module}.h" in {headers[name] for name in exports(module)}
    assert [name.split(".")[0] for name in needed(PREFIX / "lib/libentdef.so")] == ["libc"]


def test_every_module_links_from_pkg_config():
    write_module_programs()
    for module in MODULES:
        compiling = ["gcc", f"{module}.c", "-o", module, *pkg_config("--cflags", title(module))]
        run(*compiling, *pkg_config("--libs", title(module)))
        check_module_program(f"./{module}", module, is_static=False)
        libraries = pkg_config("--libs", "--static", title(module))
        run(*compiling, *(word for each in libraries for word in only_entdef_static(each)))
        check_module_program(f"./{module}", module, is_static=True)


def test_every_module_links_from_cmake():
    write_module_programs()
    lines = ["cmake_minimum_required(VERSION 4.4)", "project(modules C)"]
    for module in MODULES:
        target = "entdef" if module == "core" else module
        lines += [f"find_package(entdef REQUIRED COMPONENTS {module})",
                  f"add_executable({module} {module}.c)",
                  f"target_link_libraries({module} PRIVATE entdef::{target})"]
    write("CMakeLists.txt", "\n".join(lines))
    for is_static in [False, True]:
        run("cmake", "-B", "build", "-G", "Ninja", f"-Dentdef_USE_STATIC_LIBS={is_static}")
        run("cmake", "--build", "build")
        for module in MODULES:
            check_module_program(f"build/{module}", module, is_static)
            run("env", "-u", "LD_LIBRARY_PATH", f"build/{module}")


def test_shared_modules_work_together_as_static_ones_do():
    shutil.copytree(ROOT / "examples/dungeon", ".", dirs_exist_ok=True)
    write("CMakeLists.txt", recipe("CMake").replace("game.def", "dungeon.def").replace(
        "REQUIRED", "REQUIRED COMPONENTS scene systems") +
        "target_link_libraries(server entdef::scene entdef::systems m)")
    outputs = []
    for is_static in [False, True]:
        run("cmake", "-B", "build", "-G", "Ninja", f"-Dentdef_USE_STATIC_LIBS={is_static}")
        run("cmake", "--build", "build")
        outputs.append(run("build/server", "dungeon.json").stdout)
    assert outputs[0] == outputs[1] != ""


def test_every_version_agrees():
    version = run(PREFIX / "bin/entdef", "--version").stdout.split()[1]
    assert set(pkg_config("--modversion", *map(title, MODULES))) == {version}
    major, minor, patch = map(int, version.split("."))
    number = major * 10000 + minor * 100 + patch
    assert f"#define ENT_VERSION {number}\n" in read(PREFIX / "include/entdef/base.h")


def options_by_command():
    program = PREFIX / "bin/entdef"
    names = re.findall(r"^  (\w+)", run(program, "--help").stdout, re.MULTILINE)
    assert "gen" in names
    return {name: re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run(program, name, "--help").stdout,
                             re.MULTILINE) for name in names}


def test_the_man_page_has_every_command_and_option():
    done = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", PREFIX / "share/man/man1/entdef.1")
    assert done.stderr == ""
    for name, options in options_by_command().items():
        section = re.search(rf"^   {name}\n(.*?)^ {{0,3}}\w", done.stdout, re.M | re.S)[1]
        assert re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", section, re.M) == options[:-1], name


def complete(*words):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _entdef entdef "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    file = PREFIX / "share/bash-completion/completions/entdef"
    return run("bash", "-c", script, file, "entdef", *words).stdout.split()


def test_completion_has_every_command_and_option():
    commands = options_by_command()
    assert complete("") == [*commands, "--help", "--version"]
    assert complete("ge") == ["gen"] and complete("gen", "ga") == []
    assert complete("import", "--dialect", "k") == ["kbengine"]
    zsh = read(PREFIX / "share/zsh/site-functions/_entdef")
    fish = read(PREFIX / "share/fish/vendor_completions.d/entdef.fish")
    for name, options in commands.items():
        assert complete(name, "--") == options
        for option in options:
            assert re.search(rf"^{name}\) .*{option}=?\[", zsh, re.MULTILINE)
            assert re.search(rf"from {name}' (-s \w )?-l {option[2:]} ", fish)


isolate()
os.environ.update(PKG_CONFIG_PATH=f"{PREFIX}/lib/pkgconfig", CMAKE_PREFIX_PATH=str(PREFIX),
                  LD_LIBRARY_PATH=f"{PREFIX}/lib")
if "scene" not in MODULES:
    del test_shared_modules_work_together_as_static_ones_do
with WORK:
    main(globals())
