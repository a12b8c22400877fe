"""Each case runs in a new world on menagerie.def. Lua's cases go through the faults that the two
languages share; these are about what is Python's own."""

import builtins
import gc
import sys
from contextlib import contextmanager
from types import MappingProxyType

import menagerie as game

host = builtins.host  # in host.c

FULL = dict(
    flag=True, a=-128, d=-2**63, h=2**64 - 1, x=0.1, mood="end", turn=(0, 0, 0, 1),
    frame=range(9), name="中é", story="s" * 300, key=b"\0\xff", blob=b"blob", trio=[1, -2, 3],
    words=["a", ""], held=0, crowd=[None], items=[{"id": 1}, {"note": "", "spare": None}],
    slots=[None, {}, None], names=MappingProxyType({"b": [], "a": (1, 2)}),
    moods={"calm": None, "wild": {"lamp": {"id": 4}}, "end": "off"}, counts={1: -1, 2**63: 2},
    home={"x": 1, "y": 2, "z": 3}, light={"maybe": None})


@contextmanager
def raises(kind, words=""):
    try:
        yield
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}: {words}")


class Sly:
    """A number that runs code when it is read."""

    def __init__(self, action):
        self.action = action

    def __index__(self):
        self.action()
        return 1


def test_every_type_reads_and_writes():
    wolf = game.create(game.Wolf)
    host("connect", wolf)
    wolf.Health.hp = 40
    assert host("dirty", wolf) == ""
    wolf.Health.hp += 35
    assert host("dirty", wolf) == "Health.hp" and host("peek", wolf) == "75"
    host("tick")
    assert host("peek_at_client", wolf) == "75"

    source = game.create("Sample", FULL, who=wolf)
    by_copy, by_proxy = game.create("Sample"), game.create("Sample")
    for name in dir(source):
        by_copy[name], by_proxy[name] = game.copy(source[name]), source[name]
    assert host("encode", source) == host("encode", by_copy) == host("encode", by_proxy)
    assert host("peek", source) == "-9223372036854775808 18446744073709551615 -298 中é"
    for name in "flag a d h mood turn name key trio words held crowd counts light".split():
        assert source[name] == FULL[name] == getattr(by_copy, name), name
    assert source.items[-1] == {"id": 9, "note": "", "ratio": 0.5, "spare": None}
    assert source.who == wolf and source.beast is None and source.x == 0.10000000149011612
    assert tuple(source.home) == (1, 2, 3) and source.home[-1] == source.home.z == 3
    assert repr(source.trio) == "<Sample 2: trio = [1, -2, 3]>" and repr(wolf) == "<Wolf 1>"
    source.y = 2**70
    assert source.y == 2.0**70


def test_a_fault_is_the_usual_exception():
    sample = game.create("Sample", FULL)
    host("tick")
    before = host("encode", sample)
    for name, value, kind, words in [
        ("c", 1.0, TypeError, "c: expected an integer, found float"),
        ("c", True, TypeError, "c: expected an integer, found bool"),
        ("h", "1", TypeError, "h: expected an integer, found str"),
        ("h", -1, ValueError, "h: -1 is out of range"),
        ("h", 2**64, ValueError, "h: the integer is out of range"),
        ("d", 2**63, ValueError, "d: 9223372036854775808 is out of range"),
        ("d", -2**63 - 1, ValueError, "d: the integer is out of range"),
        ("y", 10**400, ValueError, "y: inf is out of range"),
        ("flag", None, TypeError, "flag: expected true or false, found None"),
        ("name", b"a", TypeError, "name: expected text, found bytes"),
        ("name", game.Wolf, TypeError, "name: expected text, found type"),
        ("name", "\ud800", ValueError, "name: "),
        ("blob", "a", TypeError, "blob: expected bytes, found str"),
        ("words", "ab", TypeError, "words: expected a sequence, found str"),
        ("numbers", {1}, TypeError, "numbers: expected a sequence, found set"),
        ("names", [], TypeError, "names: expected a map, found list"),
        ("items", [{}, {"ratio": 2}], ValueError, "items[1].ratio: 2 is out of range"),
        ("nmae", "", AttributeError, "there is no field 'nmae'"),
    ]:
        with raises(kind, "Sample 1: " + words):
            setattr(sample, name, value)
    with raises(IndexError, "items[-3]"):
        sample.items[-3]
    with raises(IndexError, "items[2]"):
        sample.items[2] = {}
    with raises(KeyError, "names['z']"):
        del sample.names["z"]
    with raises(TypeError, "name: it cannot be removed"):
        del sample.name
    with raises(ValueError, "numbers[1]"):
        sample.numbers.extend([1, 2**40])
    with raises(ValueError, "counts[6]"):
        sample.counts.update({5: 1, 6: 128})
    with raises(ZeroDivisionError):
        sample.numbers = [1, Sly(lambda: 1 / 0)]
    with raises(TypeError, "unhashable"):
        hash(sample.items)
    for kind in game.Wolf, type(sample.items), type("Mine", (game.Wolf,), {}):
        for make in kind, lambda: object.__new__(kind):
            with raises(TypeError):
                make()
    host("away", sample, 7)
    assert sample.c == 0  # so that the write takes the short way
    with raises(RuntimeError, "Sample 1: c: read-only here"):
        sample.c = 1
    with raises(RuntimeError, "Sample 1: words: read-only here"):
        sample.words.clear()
    host("away", sample, 0)
    assert host("encode", sample) == before and host("dirty", sample) == ""


def test_lists_and_maps_act_as_pythons_do():
    sample = game.create("Sample", FULL)
    steps = {
        "numbers": ["it.append(5)", "it.extend(range(4))", "it.insert(-99, 7)", "it.insert(99, 8)",
                    "it.insert(-1, 6)", "it[-1] = 9", "del it[1]", "it += it", "it.sort()",
                    "it.reverse()", "it.sort(key=lambda n: n % 3)", "it[1:3] = [4]", "del it[::2]",
                    "seen = it.pop(), it.pop(0), it[1:], it.count(2), 9 in it", "it.remove(it[1])",
                    "it.clear()"],
        "items": ["it[0]['note'] = 'x'", "it[0], it[1] = it[1], it[0]", "it.reverse()",
                  "it.sort(key=lambda item: -item['id'])", "it.append(it.pop(0))"],
        "slots": ["it[0], it[1] = it[1], it[0]", "it[0], it[2] = it[2], it[0]"],
        "names": ["it['a'].append(3)", "it.setdefault('c', []).append(1)", "it.update(b=[7])",
                  "seen = it.pop('a'), it.pop('z', 0), it.get('z'), list(it.items()), len(it)",
                  "del it['b']", "seen = it.popitem(), bool(it)"],
    }
    for name, lines in steps.items():
        ours, theirs = {"it": sample[name]}, {"it": game.copy(sample[name])}
        for line in lines:
            host("tick")
            exec(line, ours)
            exec(line, theirs)
            assert ours["it"] == theirs["it"] and ours.pop("seen", 0) == theirs.pop("seen", 0), line
            assert host("dirty", sample) == name, line
    sample.numbers += [1]
    sample.moods["wild"].lamp.id += 1
    assert sample.numbers == [1] and sample.moods["wild"].lamp.id == 5
    assert game.arm(sample.light) == "maybe" and sample.light.lamp is None


def test_a_loop_survives_changes():
    sample = game.create("Sample", FULL, numbers=[-1, 2, 3], names={"": [], "é": [1], "b": [2]})
    for line in ("for n in it: seen.append(n); len(it) < 6 and it.append(n)",
                 "for n in it: seen.append(n); del it[0]",
                 "seen += reversed(it), 3 in it, 3.0 in it, 'x' in it; seen[0] = list(seen[0])",
                 "loop = iter(it); seen += loop; it.append(1); seen += loop"):
        theirs = {"it": game.copy(sample.numbers), "seen": []}
        ours = {"it": sample.numbers, "seen": []}
        exec(line, ours)
        exec(line, theirs)
        assert ours["seen"] == theirs["seen"] and ours["it"] == theirs["it"], line
    for name in "trio", "turn", "slots", "crowd", "words", "items":
        assert list(sample[name]) == list(game.copy(sample[name]))
    for name in "names", "moods", "counts":
        ours, theirs = sample[name], game.copy(sample[name])
        assert list(ours.items()) == list(theirs.items()) and list(ours) == list(theirs)
        assert list(ours.values()) == list(theirs.values()) and len(ours.items()) == len(theirs)
    counts, names = sample.counts, sample.names
    assert 2**63 in counts and 2 not in counts and counts.get(2, 7) == 7 and counts.get(1) == -1
    assert "calm" in sample.moods and (1, -1) in counts.items()
    with raises(TypeError):
        assert "one" in counts
    with raises(IndexError):
        assert sample.numbers[2**32]

    kept = list(names.values())
    seen = []
    for key, numbers in names.items():
        seen.append((key, list(numbers)))
        names.pop("b", None)
        names["a"] = names["é"] = [5]
    assert seen == [("", []), ("é", [5])] and kept[2] == [5]
    loops = iter(sample.numbers), iter(names), iter(counts.items())
    game.destroy(sample)
    with raises(ReferenceError, "numbers: the entity is destroyed"):
        next(loops[0])
    host("end_world")
    for loop in loops:
        with raises(ReferenceError, "closed"):
            next(loop)


def test_names_and_classes():
    odd = game.create(game.find_)
    for number, name in enumerate("id cell destroy None self __class__ __hidden".split()):
        setattr(odd, name, number)
        assert odd[name] == getattr(odd, name) == number
    odd.end["class"], odd.end.class_, odd.end.lambda_ = 1, 2, 3
    assert (odd["end.class"], odd["end.class_"], odd.end["lambda"], odd.None_) == (1, 2, 3, 3)
    game.cell(odd.end).for_(1, 2)
    host("tick")
    assert host("heard") == "C:end.for "
    assert game.create(game.class_, {"pass": 4}).pass_ == 4 + game.create(game.Entity_).Any

    knight = game.create(game.Knight, Health={"hp": 7})
    sample = game.create(game.Sample, beast=knight)
    assert type(sample.beast) is game.Knight and isinstance(knight, (game.Beast, game.Entity))
    assert isinstance(knight.Armour, game.Health) and isinstance(sample.item, game.Item)
    assert isinstance(sample.mood, game.Mood) and isinstance(knight.at, game.Vector)
    assert {knight: 1}[sample.beast] == 1 and knight.left != knight.right and knight != 4
    assert [part.hp for part in game.each(game.Health)] == [7, 100]
    assert dir(knight.left) == ["marks", "power"] and dir(game.cell(knight)) == ["greet"]
    assert not hasattr(knight, "weight") and knight.__class__ is game.Knight
    part = knight.Armour
    assert game.is_a(part, game.Knight) and game.is_a(part, "Beast") and game.is_a(part, "Health")
    assert not game.is_a(part, game.Wolf) and not game.is_a(part, game.Gear)
    game.teleport(part, 4, (1, 2, 3))
    game.start_timer(part, "nap", 5)
    assert game.id(part) == game.id(knight) and game.space(part) == 4 and knight.at.z == 3
    assert game.ticks_left(knight, "nap") == 5 and game.stop_timer(part, "nap") and part
    game.destroy(knight)
    assert not part and not game.is_alive(part) and game.is_a(part, game.Knight)
    assert not sample.beast and game.id(sample.beast) == 4


def test_a_kept_proxy_never_dangles():
    sample, wolf = game.create("Sample", FULL), game.create("Wolf")
    items, item, health = sample.items, sample.items[1], wolf.Health
    numbers = sample.names["".join(["a"])]
    with raises(ReferenceError, "items[1]: it is no longer there"):
        item.id = Sly(items.clear)
    assert "items[1]" in repr(item) and numbers[1] == 2
    source = [Sly(lambda: source.clear()), 2, 3]
    sample.numbers = source
    assert sample.numbers == [1, 2, 3]
    with raises(ReferenceError, "Wolf 2: Health.hp: the entity is destroyed"):
        health.hp = Sly(lambda: (game.destroy(wolf), host("tick")))
    with raises(ReferenceError, "closed"):
        sample.items = [{"note": "n" * 99, "id": Sly(lambda: host("close"))}]
    host("end_world")
    for proxy in sample, items, item, health, numbers:
        for use in (lambda: proxy.id, lambda: proxy[0], lambda: len(proxy), lambda: dir(proxy)[0].x,
                    lambda: setattr(proxy, "id", 1), proxy, lambda: game.copy(proxy)):
            with raises((ReferenceError, AttributeError) if proxy is items or proxy is numbers
                        else ReferenceError):
                use()
        assert "closed world" in repr(proxy)
    assert not sample and "menagerie" not in sys.modules


def test_handlers_hooks_and_timers():
    log = []

    @game.handle(game.Health, "cell", "heal")
    def heal(self, amount):
        self.hp += amount
        log.append((self, game.is_from_client()))
        return amount != 2

    @game.handle(game.Beast, "cell", "greet")
    def greet(self, *arguments):
        log.append(arguments)

    @game.on(game.Wolf, "create")
    def appear(self):
        game.start_timer(self, "fade", 9, None, 2**64 - 1)

    @game.on_timer(None, "fade")
    def fade(self, data):
        log.append(data)
        sys.exit("gone\0\ud800")

    wolf = game.create(game.Wolf)
    host("connect", wolf)
    game.cell(wolf.Health).heal(2)
    game.cell(wolf).greet(wolf, "hello", {"spare": None}, b"\0")
    host("tick")
    host("heal_from_client", wolf, 3)
    host("tick", None, 2)
    assert host("heard") == "C:Health.heal " and wolf.Health.hp == 45
    assert log == [(wolf.Health, False),
                   (wolf, "hello", {"id": 9, "note": "note", "ratio": 0.5, "spare": None}, b"\0"),
                   (wolf.Health, True)]
    game.cell(wolf.Health).heal(999)
    host("tick")
    assert host("errors").endswith("ValueError: Wolf 1: Health.hp: 1044 is out of range; "
                                   "use 0 to 1000\n")
    host("tick", None, 3)
    errors = host("errors")
    assert errors.startswith("Wolf timer fade: Traceback") and "in fade" in errors, errors
    assert errors.endswith("SystemExit: gone\\0\\ud800\n") and log[-1] == 2**64 - 1
    with raises(TypeError, "by position"):
        game.cell(wolf.Health).heal(amount=1)
    with raises(TypeError, "decorator"):
        game.on(game.Wolf, "create", appear)
    game.on(game.Rock, "create")(lambda self: game.create(game.Rock))
    game.create(game.Rock)
    assert "RecursionError" in host("errors")
    game.on(game.Knight, "create")(lambda self: (host("close"), gc.collect(), 1 / 0))
    assert not game.create(game.Knight) and "ZeroDivisionError" in host("errors")


def play(world):
    """Goes down most paths, and leaves no entity."""
    sample = world.create("Sample", FULL)
    sample.items[0], sample.items[1] = sample.items[1], sample.items[0]
    sample.names["c"] = (1, 2, 3)
    sample.trio[:2] = sample.trio[1:]
    sample.who = wolf = world.create(world.Wolf, name="Grey")
    for name in dir(sample):
        assert world.copy(sample[name]) == sample[name] and repr(sample[name])
    assert list(sample.names.items()) and list(sample.moods.values()) and list(sample.items)
    assert list(sample.moods) and not hasattr(sample, "class_")
    world.cell(wolf).greet(wolf, "hello", sample.items[1], b"b" * 3000)
    world.start_timer(wolf, "late", 99)
    try:
        sample.items = [{"id": 2**70}]
    except ValueError:
        pass
    for entity in world.each():
        world.destroy(entity)


def reopen():
    host("close")
    host("open")
    world = sys.modules["menagerie"]
    world.on("Wolf", "destroy")(lambda self: self.Health.hp)
    world.handle("Beast", "cell", "greet")(lambda self, *arguments: 1 / len(arguments[-1]))
    return world


def measure():
    gc.collect()
    gc.collect()
    sys._clear_type_cache()
    return int(host("blocks")), *map(sys.getrefcount, (None, True, False, FULL, FULL["story"], str))


def test_references_balance():
    def growth(action):
        counts = []
        for _ in range(3):
            for _ in range(10):
                action()
            counts.append(measure())
        return max(abs(after - before) for before, after in zip(counts[1], counts[2]))

    def round_of_play():
        wolf = world.create("Wolf")
        world.cell(wolf).greet(wolf, "hello", {}, b"")
        host("tick")
        assert "ZeroDivisionError" in host("errors")
        play(world)

    kept = []
    assert growth(lambda: kept.append(object())) >= 10
    world = reopen()
    assert growth(round_of_play) < 10
    assert growth(lambda: play(reopen())) < 10


def test_each_failed_allocation_is_an_error_and_no_more():
    world = reopen()
    for sign in 1, -1:
        nth = failures = 0
        while True:
            nth += 1
            try:
                host("fail", None, sign * nth)
                play(world)
            except MemoryError:
                failures += 1
            try:
                if not host("fail"):
                    break
            except MemoryError:
                pass
            for entity in world.each():
                world.destroy(entity)
            host("tick")
            host("errors")
        assert failures > (100 if sign < 0 else 2), failures


def test_a_reply_reaches_its_function():
    clerk, heard = game.create("Clerk"), []
    game.handle(game.Clerk, "cell", "sell")(lambda self, count: game.reply({"id": count}))
    for count in range(3):
        game.cell(clerk).sell(count, lambda item, failure: heard.append(failure or item["id"]))
        host("tick", None, 2)
    game.cell(clerk).sell(9, lambda item, failure: heard.append((item, failure)))
    game.handle(game.Clerk, "cell", "sell")(lambda self, count: None)
    game.destroy(clerk)
    host("tick", None, 2)
    assert heard == [0, 1, 2, (None, "not_found")], heard


def test_searches_owners_and_views():
    hero, pet = game.create(game.Knight), game.create(game.Wolf, at=(3, 0, 4))
    scout = game.create(game.Scout, at=(500, 0, 0), side="wild")
    assert game.within(hero, 5) == game.within_box(hero, 3, 4, None, game.Wolf) == [pet]
    assert game.nearest((0, 400, 0), 2) == [scout, pet]
    assert [part.hp for part in game.within((0, 3, 4), 1, game.Health)] == [40]
    with raises(ValueError, "a place is"):
        game.within((0,), 5)

    host("connect", hero)
    game.add_owned(hero, pet)
    assert game.list_owned(game.witness(pet)) == [hero, pet]
    game.set_view(pet, [scout], "near")
    game.join_group(hero, "side", "wild")
    assert host("held", scout) == "at plan" and game.level(hero, scout) == "near"

    callers = []
    game.handle(game.Scout, "cell", "hail")(lambda self: callers.append(game.caller()))
    host("hail_from_client", scout)
    host("tick", None, 2)
    assert callers == [hero] and game.caller() is None
    with raises(ReferenceError):
        game.set_radius(hero, Sly(lambda: game.destroy(hero)))


def test_a_store_adds_finds_loads_and_deletes():
    with raises(RuntimeError, "the world has no store"):
        game.store_list()
    host("open_store")
    ann = game.create(game.Account, dict(login="änn", gold=5, token=b"\0\xff"))
    game.store_add(ann)
    game.destroy(ann)
    host("save_and_load")
    assert game.store_list(game.Account) == game.store_find("Account", "token", b"\0\xff") == [1]
    with raises(TypeError, "bytes"):
        game.store_find(game.Account, "token", "text")
    with raises(ValueError, "no @index or @unique field gold"):
        game.store_find(game.Account, "gold", 5)
    heard = []
    game.store_load_by(game.Account, "login", "änn", lambda *answer: heard.append(answer))
    game.store_load(7, None, lambda *answer: heard.append(answer))
    assert not heard and not game.is_alive(ann)
    host("save_and_load")
    assert heard == [(ann, None, None), (None, "not_found", None)]
    assert game.store_load(1, game.Account).gold == 5
    assert game.store_load_by(game.Account, "login", "bob") is None
    assert game.store_delete(ann) and not game.store_delete(1)
