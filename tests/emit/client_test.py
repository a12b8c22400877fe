"""`gen --client` knows nothing of the server."""

from harness import STRICT, generate, main, run, write

PUBLIC = """
@enum Team { red, blue }
@struct Item { id: u32, owner: ref<Root> }
@levels Sight { close(radius=10, hysteresis=1) }
@component Core {}
@component Health(Core) { hp: i32 = 5 @all_clients @detail(close) }
@entity Root {}
@entity Hero(Root) @levels(Sight) {
  Health,
  id: u8 @own_client,
  spot: vec3 @all_clients @volatile(0.5),
  team: Team @all_clients,
  items: list<Item> = [Item(4)] @base_and_client,
  @method wave(times: u8) @client,
}
@entity DenCell { a: u8 @all_clients }
@entity Boss(Hero) { Health(hp=50) }
"""

SERVER_EDITS = [
    ("@enum Team",
     "## secret\n@const SECRET = 7771\n@struct Secret { a: map<u8, str> }\n@enum Team"),
    ("@enum Team", "@struct ITEM { a: u8 }\n@struct item { a: u8 }\n@entity HERO {}\n@enum Team"),
    ("@struct Item", "@entity SecretKeeper { a: list<Item, 7772>, b: u8 }\n@struct Item"),
    ("@component Core {}", "## secret\n@component Core { secret: u64 @base }"),
    ("{ hp:", "{\n## secret\nsecret_hp: f64 = 7773 @cell_public, hp:"),
    ("@entity Root {}",
     "@component SecretPart { a: u64 }\n@entity Root { SecretPart, b: u8 @base }"),
    ("  id: u8", "  ID: u64, hero: u8, secret_list: list<str> = ['secret'], id: u8"),
    ("  team:", "  secret_spot: vec3 @position,\n  team:"),
    ("  @method wave",
     "  @method secret(a: list<u8>) @cell,\n  @method Wave() @base,\n  @method wave"),
    ("Hero(Root) @", "Hero(Root) @id(7774) @"),
    ("@own_client", "@cell_public_and_own @persistent @unique @id(7775)"),
    ("radius=10, hysteresis=1", "radius=7776, hysteresis=777"),
    ("@volatile(0.5)", "@volatile(7777)"),
    ("{ Health(hp=50) }", "{ Health(hp=50), secret_rage: u8 }"),
    ("@struct Item",
     "@entity HeroBase {}\n@entity ClientHero {}\n@entity Den { a: u8 }\n@struct Item"),
    ("@base_and_client", "@own_client"),
    ("@levels(Sight) {", "@levels(Sight) @hidden(secret) @group(clan) @shown_to(clan) @priority(7)"
     " @global { secret: bool @cell_public, clan: u8 @cell_public,"),
    ("Team @all_clients", "Team @all_clients @rate(3777)"),
]


def test_server_edits_change_nothing():
    before = generate(PUBLIC, "--client")
    full = generate(PUBLIC)
    for old, new in SERVER_EDITS:
        assert PUBLIC.count(old) == 1, old
        edited = PUBLIC.replace(old, new)
        assert generate(edited, "--client") == before, new
        assert generate(edited) != full, new


def test_visible_edits_change_the_fingerprint():
    def fingerprint(text):
        return generate(text, "--client")[1].split(".fingerprint")[1]

    assert fingerprint(PUBLIC) != fingerprint(PUBLIC.replace("hp: i32", "hp: i16"))


def test_nothing_of_the_server_shows():
    edited = PUBLIC
    for old, new in SERVER_EDITS:
        edited = edited.replace(old, new, 1)
    client = "".join(generate(edited, "--client")).lower().split(".fingerprint")[0]
    server = "".join(generate(edited)).lower()
    for word in ["secret", "root", "core", "777", "utype", "type_id", "_set_", "_create"]:
        assert word in server and word not in client, word


def test_no_former_name_shows():
    text = """
        @enum Team { red @was(secret_a) }
        @struct Item { id: u32 @was(secret_b) }
        @variant Plan { idle @was(secret_c) }
        @component Health @was(SecretD) { hp: i32 @all_clients @was(secret_e, secret_f) }
        @entity Hero @was(SecretG) {
          Health, spare: Health @was(secret_h),
          plan: Plan @all_clients, items: map<Team, Item> @own_client @was(secret_i),
          @method wave(times: u8 @range(0, 9)) @client @was(secret_j),
        }
    """
    assert "secret" not in "".join(generate(text, "--client")).lower()
    assert "SecretD.secret_e" in "".join(generate(text))


def test_client_code_compiles_against_either_output():
    write("main.c", """#include "game.h"
        int read_hero(const ent_entity *entity);
        int read_hero(const ent_entity *entity) {
            const game_client_boss *boss = game_client_boss_from(entity);
            const game_item *item = game_client_hero_get_items(boss)->items;
            return game_client_hero_get_health_hp(boss) + (int)item->id + GAME_CLIENT_HERO_ALIAS_ID
                + (game_client_hero_get_team(boss) == GAME_TEAM_RED) + game_client_schema.is_client;
        }
    """)
    edited = PUBLIC
    for old, new in SERVER_EDITS:
        edited = edited.replace(old, new, 1)
    for options in [[], ["--client"]]:
        generate(edited, *options)
        run("gcc", "-std=c11", *STRICT, "-Iout", "-fsyntax-only", "main.c", "out/game.c")


main(globals())
