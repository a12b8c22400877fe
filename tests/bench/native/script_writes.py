"""The Python contenders of the script workload. Each runs the same loop. A peer checks the type
and the range, compares, stores, sets a dirty bit and notes the entity as changed."""

import importlib
from typing import Any

changed: list["Fighter"] = []


class Fighter:
    __slots__ = ("Health", "dirty")

    def __init__(self, health: type) -> None:
        self.Health = health(self)
        self.dirty = 0


class SetattrHealth:
    """Reads are plain attribute reads. With slots and object.__setattr__, a write is no faster."""

    def __init__(self, owner: Fighter) -> None:
        self.__dict__.update(owner=owner, hp=100, max_hp=100)

    def __setattr__(self, name: str, value: Any) -> None:
        kind, least, most, bit = FIELDS[name]
        if type(value) is not kind:
            raise TypeError(name)
        if not least <= value <= most:
            raise ValueError(name)
        values = self.__dict__
        if values[name] != value:
            values[name] = value
            owner = values["owner"]
            if not owner.dirty:
                changed.append(owner)
            owner.dirty |= bit


FIELDS = {"hp": (int, 0, 1000, 1), "max_hp": (int, 1, 1000, 2)}


class PropertyHealth:
    """Written for the one field, as a generator would."""
    __slots__ = ("owner", "_hp")

    def __init__(self, owner: Fighter) -> None:
        self.owner = owner
        self._hp = 100

    @property
    def hp(self) -> int:
        return self._hp

    @hp.setter
    def hp(self, value: int) -> None:
        if type(value) is not int:
            raise TypeError("hp")
        if not 0 <= value <= 1000:
            raise ValueError("hp")
        if self._hp != value:
            self._hp = value
            owner = self.owner
            if not owner.dirty:
                changed.append(owner)
            owner.dirty |= 1


ours = importlib.import_module("fighters").all()
CROWDS = {"python": ours, "setattr": [Fighter(SetattrHealth) for _ in ours],
          "property": [Fighter(PropertyHealth) for _ in ours]}
# Each has its own copy of the loop, as the interpreter specializes code for what it meets.
LOOP = "def write(entities, value):\n for entity in entities:\n  entity.Health.hp = value"
SCOPES: dict[str, dict[str, Any]] = {name: {} for name in CROWDS}
for scope in SCOPES.values():
    exec(LOOP, scope)


def write(contender: str, value: int) -> None:
    SCOPES[contender]["write"](CROWDS[contender], value)


def settle(contender: str, value: int) -> int:
    """Clears the peers' marks, and returns how many entities they had noted."""
    assert all(entity.Health.hp == value for entity in CROWDS[contender])
    count = len(changed)
    for entity in changed:
        entity.dirty = 0
    changed.clear()
    return count
