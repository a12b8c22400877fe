"""Random schemas that use the whole language, and are valid but for a rare clash of C names."""

import random
from dataclasses import dataclass, field

WORDS = """a b hp HP id ID at x default type list errno near none class new union int value self
    entity world size count items key arm present data block base cell left Left get set_x _x x_
    entity_id select true str bit edit out in index context part call args name""".split()
TEXTS = ["", "a", "é", "😀", "\\n", "\\\"", "'", "\\\\", "??/", "*/", "%s", "\\u{202e}", "\\x7f",
         "</script>", "\\t", "0"]
INTEGERS = {f"{sign}{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) if sign == "i"
            else (0, (1 << bits) - 1) for sign in "iu" for bits in (8, 16, 32, 64)}
FLOATS = ["0", "-0.0", "1", "-2.5", "0.1", "1e-45", "3.4e38", "16777217", "inf", "-inf", "nan"]
FLOAT_RANGES = [["0", "1"], ["-20.1", "20.1"], ["5", "5"], ["-1e30", "1e30"], ["0.1", "1000"]]
LANES = {"vec2": 2, "vec3": 3, "vec4": 4, "quat": 4, "mat3": 9, "mat4": 16}
CELL = ["", "@cell_public", "@own_client", "@cell_public_and_own", "@other_clients"] + [
    "@all_clients"] * 4
SIDES = ["@client", "@client @unreliable", "@base", "@base @exposed", "@cell",
         "@cell @exposed", "@cell @exposed @unreliable"]


@dataclass
class Type:
    spelling: str
    value: object  # a function that spells a random value
    kind: str = ""  # the built-in type's name, or "enum", where attributes and keys depend on it


@dataclass
class Owner:
    """A component or an entity: the names that it has taken, and each field's values."""
    name: str
    taken: set = field(default_factory=set)
    values: dict = field(default_factory=dict)
    has_position: bool = False


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.lines = []
        self.types = []
        self.serial = 0

    def chance(self, percent):
        return self.random.randrange(100) < percent

    def some(self, least, most):
        return range(self.random.randint(least, most))

    def maybe(self, percent, text):
        return text if self.chance(percent) else ""

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def word(self, taken):
        name = self.pick([word for word in WORDS if word not in taken] or [self.fresh("w")])
        taken.add(name)
        return name

    def was(self):
        return self.maybe(10, f" @was({self.fresh('old')})")

    def fallback(self, earlier):
        return self.maybe(25, f" @fallback({self.pick(earlier)})") if earlier else ""

    def declare(self, head, members):
        doc = self.maybe(30, f"## {self.pick(TEXTS)} {self.pick(TEXTS)}\n")
        between = self.pick([", ", "\n", ", # a note\n"])
        self.lines.append(f"{doc}{head} {{ {between.join(members)} }}")

    def constant(self, value):
        if not self.chance(10):
            return value
        name = self.fresh("K")
        self.lines.append(f"@const {name} = {value}")
        return name

    # ---- Types ----

    def number(self, kind):
        if kind in INTEGERS:
            least, most = INTEGERS[kind]
            return str(self.pick([least, most, 0, 1, self.random.randint(least, most)]))
        if kind in LANES:
            return "(" + ", ".join(self.pick(FLOATS) for _ in range(LANES[kind])) + ")"
        return self.pick(FLOATS)

    def text(self, kind):
        bound = self.pick([None, 1, 9, 15, 16, 300])
        pieces = [each for each in TEXTS if bound != 1 or each in ("", "a", "0")]
        return Type(f"{kind}<{self.constant(bound)}>" if bound else kind,
                    lambda: f'"{self.pick(pieces)}"', kind)

    def scalar(self):
        kind = self.pick([*INTEGERS, *LANES, "f32", "f32", "f64", "bool", "ref", "str", "str",
                          "bytes"])
        if kind in ("str", "bytes"):
            return self.text(kind)
        if kind == "ref":
            return Type(self.pick(["ref", "ref<Thing0>"]), lambda: "none", kind)
        if kind == "bool":
            return Type(kind, lambda: self.pick(["true", "false"]), kind)
        return Type(kind, lambda: self.number(kind), kind)

    def map_of(self, item):
        kind = self.pick(list(INTEGERS))
        key = self.pick([Type(kind, lambda: self.number(kind)), self.text("str"),
                         *[each for each in self.types if each.kind == "enum"]])
        return Type(f"map<{key.spelling}, {item.spelling}{self.maybe(50, ', 3')}>",
                    lambda: "{" + ", ".join(f"{each}: {item.value()}" for each in sorted(
                        {key.value() for _ in self.some(0, 3)})) + "}")

    def type(self, depth=0):
        if self.types and self.chance(25):
            return self.pick(self.types)
        if depth == 3 or self.chance(60):
            return self.scalar()
        item, shape = self.type(depth + 1), self.pick(["array", "list", "map", "optional"])
        length = self.random.randint(1, 3)

        def items(least):
            return "[" + ", ".join(item.value() for _ in self.some(least, length)) + "]"
        if shape == "array":
            return Type(f"array<{item.spelling}, {length}>", lambda: items(length))
        if shape == "list":
            return Type(f"list<{item.spelling}{self.maybe(50, f', {length}')}>", lambda: items(0))
        if shape == "map" or item.kind == "optional":
            return self.map_of(item)
        return Type(f"optional<{item.spelling}>",
                    lambda: self.maybe(70, item.value()) or "none", "optional")

    def limited(self, type_, may_quantize=True):
        """The type with a random @range and @quantize, and their spelling."""
        is_integer, lanes = type_.kind in INTEGERS, LANES.get(type_.kind, 0)
        if not (is_integer or type_.kind in ("f32", "f64") or 0 < lanes <= 4):
            return type_, ""
        step = self.pick([1, 7, 100] if is_integer else [0.001, 0.25, 0.3, 50])
        may_quantize &= type_.kind not in ("i64", "u64")
        spelling = self.maybe(30 * may_quantize, f" @quantize({step})")
        if not self.chance(35):
            return type_, spelling
        ends = (sorted((self.number(type_.kind) for _ in range(2)), key=int) if is_integer
                else self.pick(FLOAT_RANGES))

        def value():
            if lanes:
                return "(" + ", ".join(self.pick(ends) for _ in range(lanes)) + ")"
            return self.pick(ends)
        return Type(type_.spelling, value, type_.kind), f"{spelling} @range({ends[0]}, {ends[1]})"

    def field(self, owner):
        """Adds a field to a struct, component or entity; returns its type and its declaration."""
        name = self.word(owner.taken)
        type_, limits = self.limited(self.type())
        owner.values[name] = type_.value
        has_default = "@range" in limits or self.chance(50)
        default = f" = {self.constant(type_.value())}" if has_default else ""
        return type_, f"{name}: {type_.spelling}{default}{limits}{self.was()}"

    def arguments(self, owner):
        return ", ".join(f"{name}={value()}" for name, value in owner.values.items()
                         if self.chance(30))

    def enum(self):
        name, kind, taken = self.fresh("Kind"), self.pick(list(INTEGERS)), set()
        numbers = sorted({self.number(kind) for _ in self.some(1, 4)})
        members = [self.word(taken) for _ in numbers]
        self.declare(f"@enum {name}: {kind}",
                     [f"{members[i]} = {each}{self.was()}{self.fallback(members[:i])}"
                      for i, each in enumerate(numbers)])
        return Type(name, lambda: f"{name}.{self.pick(members)}", "enum")

    def struct(self):
        owner = Owner(self.fresh("Rec"))
        self.declare(f"@struct {owner.name}", [self.field(owner)[1] for _ in self.some(1, 4)])
        return Type(owner.name, lambda: f"{owner.name}({self.arguments(owner)})", "struct")

    def variant(self):
        name, taken = self.fresh("Choice"), {"none", "true"}
        arms = [(self.word(taken), self.type(1) if self.chance(75) else None)
                for _ in self.some(1, 4)]
        names = [arm for arm, _ in arms]
        self.declare(f"@variant {name}",
                     [(f"{arm}: {held.spelling}" if held else arm + self.was())
                      + self.fallback(names[:i]) for i, (arm, held) in enumerate(arms)])

        def value():
            arm, held = self.pick(arms)
            return f"{arm}({held.value()})" if held and held.kind != "struct" else arm
        return Type(name, value)

    def alias(self):
        name, target = self.fresh("Same"), self.type()
        self.lines.append(f"@alias {name} = {target.spelling}")
        return Type(name, target.value, target.kind)

    # ---- Components and entities ----

    def property(self, owner):
        type_, text = self.field(owner)
        audience = self.pick([*CELL, "@base", "@base_and_client"])
        text += f" {audience}{self.maybe(20, ' @detail(' + self.pick(['near', 'far']) + ')')}"
        if type_.kind in (*INTEGERS, "f32", "f64", "vec2", "vec3", "quat") and audience in CELL:
            text += self.maybe(30, f" @volatile({self.pick([0, 0.5, 3])})")
        if self.chance(50):
            can_index = type_.kind in (*INTEGERS, "f32", "f64", "bool", "enum", "str", "ref")
            text += " @persistent" + self.maybe(20 * can_index, " @index")
        return text

    def method(self, owner):
        taken, arguments = set(), []
        for _ in self.some(0, 3):
            type_, limits = self.limited(self.type(), may_quantize=False)
            arguments.append(f"{self.word(taken)}: {type_.spelling}{limits}")
        return f"@method {self.word(owner.taken)}({', '.join(arguments)}) {self.pick(SIDES)}"

    def members(self, owner):
        return ([self.property(owner) for _ in self.some(0, 5)]
                + [self.method(owner) for _ in self.some(0, 1)])

    def inherit(self, name, earlier):
        """A new owner, its spelling, and the members that give inherited fields new defaults."""
        if not earlier or self.chance(50):
            return Owner(name), name, []
        parent = self.pick(earlier)
        owner = Owner(name, set(parent.taken), dict(parent.values), parent.has_position)
        return owner, f"{name}({parent.name})", [
            f"{key} = {value()}" for key, value in owner.values.items() if self.chance(20)]

    def component(self, earlier):
        owner, head, members = self.inherit(self.fresh("Part"), earlier)
        self.declare(f"@component {head}{self.was()}", members + self.members(owner))
        return owner

    def entity(self, earlier, components):
        owner, head, members = self.inherit(f"Thing{len(earlier)}", earlier)
        if head == owner.name or self.chance(70):
            for part in self.random.sample(components, self.random.randint(0, len(components))):
                slot = self.word(owner.taken) if part.name in owner.taken else part.name
                owner.taken.add(slot)
                owner.values.update({f"{slot}.{key}": each for key, each in part.values.items()})
                members.append(f"{slot + ': ' if slot != part.name else ''}"
                               f"{part.name}({self.arguments(part)})")
            if not owner.has_position and self.chance(80):
                owner.has_position = True
                members.append(f"place: {self.pick(['vec2', 'vec3'])} @position {self.pick(CELL)}"
                               + self.maybe(60, " @quantize(0.125) @volatile(0.25)"))
            members += self.members(owner)
        self.declare(f"@entity {head} @levels(Sight){self.was()}", members)
        return owner


def random_schema(seed):
    writer = Writer(seed)
    writer.lines.append("@levels Sight { near(radius=8, hysteresis=2), far(25) }")
    for _ in writer.some(0, 6):
        writer.types.append(writer.pick([writer.enum, writer.struct, writer.struct, writer.variant,
                                         writer.variant, writer.alias])())
    components, entities = [], []
    for _ in writer.some(0, 3):
        components.append(writer.component(components))
    for _ in writer.some(1, 4):
        entities.append(writer.entity(entities, components))
    writer.random.shuffle(writer.lines)
    return "\n".join(writer.lines) + "\n"
