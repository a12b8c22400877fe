"""Generated code under gcc and clang, as C and as C++, with warnings as errors."""

import platform
import re

from harness import ROOT, STRICT, entdef, generate, main, run, write

SCHEMAS = ["tests/emit/kinds", "tests/emit/awkward", "tests/emit/calls", "tests/golden/shapes",
           "schemas/skirmish"]
LIBC = "".join(f"#include <{name}.h>\n" for name in """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign
    stdarg stdio stdlib string time wchar arpa/inet dirent fcntl net/if netdb pthread sys/param
    sys/socket sys/stat unistd""".split())


def compile_everywhere(names, modes=("c11", "c++23"), opening=""):
    """The sources in out/ as one C file, and their headers as one C++ file."""
    write("all.cpp", opening + "".join(f'#include "out/{name}.h"\n' for name in names))
    for name in names:
        write(f"{name}_main.c", f'{opening}#include "out/{name}.c"\n')
    sources = [f"{name}_main.c" for name in names]
    for cc, cxx in [("gcc", "g++"), ("clang-22", "clang++-22")]:
        run(cc, f"-std={modes[0]}", *STRICT, "-O2", "-c", *sources)
        run(cxx, f"-std={modes[1]}", *STRICT, "-fsyntax-only", "all.cpp")


def generate_all(*options):
    for schema in SCHEMAS:
        entdef("gen", ROOT / f"{schema}.def", "-o", "out", *options)
    return [schema.split("/")[-1] for schema in SCHEMAS]


def test_the_oldest_standards():
    compile_everywhere(generate_all(), ("c11", "c++17"))


def test_the_newest_standards():
    compile_everywhere(generate_all(), ("c23", "c++26"))


def test_client_output():
    compile_everywhere(generate_all("--client"))


def test_each_part_of_a_header_can_be_omitted():
    names = generate_all()
    parts = {"CALLS": "skirmish_player_call_cell_walk", "CLIENT": "skirmish_client_player_from",
             "CONSTANTS": "SKIRMISH_PLAYER_BIT_NAME", "INHERITED": "skirmish_player_get_name"}
    write("all.cpp", "".join(f'#include "out/{name}.h"\n' for name in names))
    for omitted in [[], *([part] for part in parts), list(parts)]:
        options = [*STRICT, *(f"-DENT_OMIT_{part}" for part in omitted)]
        run("g++", *options, "-fsyntax-only", "all.cpp")
        run("gcc", *options, "-fsyntax-only", *(f"out/{name}.c" for name in names))
        text = run("g++", *options, "-E", "all.cpp").stdout
        assert [part for part, name in parts.items() if name not in text] == omitted
        assert "skirmish_fighter_set_name" in text and "skirmish_player_set_stamina" in text


def test_a_prefix_may_be_a_word_that_generated_code_uses():
    names = ["base", "cell", "client", "key"]
    for name in names:
        entdef("gen", "-o", "out", write(f"{name}.def", """
            @struct Text { size: u8 }
            @component Shop { stock: map<str, Text>, @method shop(text: Text) @base }
            @entity Hero { Shop, @method hero() @cell, @method client_hero() @client }"""))
    compile_everywhere(names)


def test_gnu_modes_after_the_c_library():
    compile_everywhere(generate_all()[:2], ("gnu23", "gnu++23"), LIBC)


def test_every_macro_of_the_c_library_can_name_a_field():
    opening = "#define _GNU_SOURCE 1\n" + LIBC
    macros = run("gcc", "-std=gnu23", "-dM", "-E", write("libc.c", opening)).stdout
    names = sorted(set(re.findall(r"^#define (\w+)(?: |$)", macros, re.M)))
    names = [name for i, name in enumerate(names) if name[0].islower() or i % 20 == 0]
    assert {"errno", "stdin", "linux", "h_addr"} <= set(names)
    fields = "".join(f"{name}: u8 = 1\n" for name in names)
    generate(f"@struct Macros {{\n{fields}}}")
    compile_everywhere(["game"], ("gnu23", "gnu++23"), opening)


def test_long_and_extreme_defaults():
    text = "é?\\\"," * 1000
    generate(f"""
        @const BIG = inf
        @entity Book {{
          a: str = "{text}", b: str<5000> = "{text}", c: bytes = "{text}", d: bytes<5000> = "{text}"
          e: f32 = inf, f: f64 = -inf, g: f32 = nan, h: f32 = 1e-45, i: i32 = -2147483648
          j: array<u64, 1000>, k: quat @range(-1, 1), l: list<vec2> = [(0, 0), (0, 1), (0, 0)]
        }}""")
    compile_everywhere(["game"])
    write("main.c", r"""
        #include "out/game.c"
        int main(void) {
            const game_book_cell *book = game_book_entity_type.block_defaults;
            for (int i = 0; i < 5000; i += 5)
                if (memcmp(book->a.chars + i, "\303\251?\",", 5)
                    || memcmp(book->b + i, book->a.chars, 5)
                    || memcmp(book->c.data + i, book->b, 5) || memcmp(book->d.data + i, book->b, 5))
                    return 1;
            return !(book->a.size == 5000 && !book->a.chars[5000] && book->e == GAME_BIG
                     && book->f == -INFINITY && isnan(book->g) && book->h > 0
                     && book->i == INT32_MIN && book->l.count == 3 && book->l.items[1].y == 1);
        }""")
    run("gcc", *STRICT, "main.c", "-o", "main")
    run("./main")


def test_schemas_with_little_in_them():
    texts = ["", "@entity A {}", "@component C {}", "@enum E { a }",
             "@entity A { @method m() @client }"]
    for index, text in enumerate(texts):
        entdef("gen", write(f"little{index}.def", text), "-o", "out")
    compile_everywhere([f"little{index}" for index in range(len(texts))])


def test_cpp_links_with_the_c_tables():
    generate("@struct P { x: i32 = 4 }\n@entity A { p: P }")
    write("main.cpp", """#include "out/game.h"
        int main() { return game_p_default.x != 4 || game_schema.types[0] != &game_a_entity_type; }
    """)
    run("gcc", *STRICT, "-c", "out/game.c")
    run("g++", "-std=c++17", *STRICT, "main.cpp", "game.o", "-o", "main")
    run("./main")


def test_another_version_of_the_tables_is_refused():
    generate("@entity A {}")
    write("main.c", """#include <entdef/entdef.h>
        #undef ENT_TABLES_VERSION
        #define ENT_TABLES_VERSION 0
        #include "out/game.h"
    """)
    assert "another table format" in run("gcc", *STRICT, "-c", "main.c", status=1).stderr


def test_an_older_runtime_is_refused():
    generate("@entity A {}")
    major, minor, _ = map(int, entdef("--version").stdout.split()[1].split("."))
    least = major * 10000 + minor * 100
    for version, status in [(least - 1, 1), (least, 0), (least + 100, 0)]:
        write("main.c", f"""#include <entdef/entdef.h>
            #undef ENT_VERSION
            #define ENT_VERSION {version}
            #include "out/game.h"
        """)
        errors = run("gcc", *STRICT, "-fsyntax-only", "main.c", status=status).stderr
        assert (f"too old: this file needs version {major}.{minor} or" in errors) == bool(status)


def test_a_scalar_getter_is_one_load():
    entdef("gen", ROOT / "schemas/skirmish.def", "-o", "out")
    getters = [("int32_t", "player", "health_hp"), ("uint32_t", "player", "inventory_coins"),
               ("float", "monster", "body_yaw"), ("int32_t", "client_player", "health_hp")]
    write("get.c", '#include "out/skirmish.h"\n' + "".join(
        f"{result} get_{owner}_{field}(const skirmish_{owner} *self)\n"
        f"{{ return skirmish_{owner}_get_{field}(self); }}\n" for result, owner, field in getters))
    load = r"mov\w* +-?0x\w+\(%rdi\),%\w+" if platform.machine() == "x86_64" else r"l\w*\s.*"
    for cc in ["gcc", "clang-22"]:
        run(cc, *STRICT, "-O2", "-c", "get.c")
        listing = run("objdump", "-d", "--no-show-raw-insn", "get.o").stdout
        functions = listing.split("<get_")[1:]
        assert len(functions) == len(getters)
        for function in functions:
            code = [line for line in re.findall(r":\t(.*)", function) if "endbr" not in line]
            assert re.fullmatch(load, code[0].strip()) and code[1].startswith("ret"), function


main(globals())
