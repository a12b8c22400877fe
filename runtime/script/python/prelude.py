"""The part of a world's module that is plainer in Python: the methods of lists and maps, and the
decorators. It is compiled into libentdef-python, and runs once for each world that is opened."""

import atexit
import keyword
import sys
import traceback
from collections.abc import (Callable, ItemsView, Iterable, Iterator, MutableMapping,
                             MutableSequence, Sequence, ValuesView)
from typing import Any

# The library supplies these. `world` is the module, which has the functions written in C.
world: Any = globals()["world"]
Proxy: Any = globals()["Proxy"]
Entity: Any = globals()["Entity"]
close: Callable[[], None] = globals()["close"]
iterate_keys: Callable[[Any], Iterator[Any]] = globals()["iterate_keys"]
iterate_values: Callable[[Any], Iterator[Any]] = globals()["iterate_values"]
iterate_items: Callable[[Any], Iterator[Any]] = globals()["iterate_items"]
has_key: Callable[[Any, object], bool] = globals()["has_key"]

ESCAPES = frozenset(word + "_" for word in keyword.kwlist)
DECLARED: dict[str, type] = {}  # which the library fills
MISSING = object()
MODULE_NAME = world.__name__
copy, assign, create_with = world.copy, world.assign, world.create


class Array(Proxy, Sequence[Any]):  # type: ignore[misc]
    __slots__ = ()
    __dir__ = object.__dir__
    __iter__ = iterate_values

    def __reversed__(self) -> Iterator[Any]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __contains__(self, value: object) -> bool:
        return value in iterate_values(self)

    def _slice(self, span: slice) -> list[Any]:
        return list(map(self.__getitem__, range(*span.indices(len(self)))))

    def _edit(self, method: str, /, *arguments: Any, **options: Any) -> None:
        """Does to it what the method does to a list, in one write."""
        items = list(copy(self))
        getattr(items, method)(*arguments, **options)
        assign(self, items)

    def reverse(self) -> None:
        self._edit("reverse")

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        assign(self, sorted(self, key=key, reverse=reverse))


class Vector(Array):
    __slots__ = ()


class List(Array, MutableSequence[Any]):
    __slots__ = ()

    def append(self, value: Any) -> None:
        world.append(self, value)

    def insert(self, index: int, value: Any) -> None:
        world.insert(self, slice(index, None).indices(len(self))[0], value)

    def extend(self, values: Iterable[Any]) -> None:
        self._edit("extend", values)

    def clear(self) -> None:
        assign(self, ())

    def pop(self, index: int = -1) -> Any:
        value = copy(self[index])
        del self[index]
        return value


class MapValues(ValuesView[Any]):
    __slots__ = ()
    _mapping: Any

    def __iter__(self) -> Iterator[Any]:
        return iterate_values(self._mapping)


class MapItems(ItemsView[Any, Any]):
    __slots__ = ()
    _mapping: Any

    def __iter__(self) -> Iterator[Any]:
        return iterate_items(self._mapping)


class Map(Proxy, MutableMapping[Any, Any]):  # type: ignore[misc]
    __slots__ = ()
    __dir__ = object.__dir__
    __iter__ = iterate_keys
    __contains__ = has_key

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if has_key(self, key) else default

    def values(self) -> ValuesView[Any]:
        return MapValues(self)

    def items(self) -> ItemsView[Any, Any]:
        return MapItems(self)

    def clear(self) -> None:
        assign(self, {})

    def update(self, other: Any = (), /, **more: Any) -> None:
        assign(self, copy(self) | dict(other, **more))

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, default: Any = MISSING) -> Any:
        if default is not MISSING and key not in self:
            return default
        value = copy(self[key])
        del self[key]
        return value

    def popitem(self) -> tuple[Any, Any]:
        for key in self:
            return key, self.pop(key)
        raise KeyError("the map is empty")


def create(kind: Any, values: Any = (), /, **more: Any) -> Any:
    return create_with(kind, dict(values, **more))


def each(kind: Any = None, /) -> Iterator[Any]:
    return filter(None, world.all(kind))


def as_decorator(add: Callable[..., None]) -> Callable[..., Callable[[Any], Any]]:
    def with_subject(*subject: Any) -> Callable[[Any], Any]:
        if len(subject) != (3 if add.__name__ in ("handle", "on_returned") else 2):
            raise TypeError(f"{add.__name__} is a decorator, and takes no function of its own")

        def decorate(function: Any) -> Any:
            add(*subject, function)
            return function

        return decorate

    return with_subject


def explain(error: BaseException) -> bytes:
    text = "".join(traceback.format_exception(error)).rstrip("\n").replace("\0", "\\0")
    return text.encode(errors="backslashreplace")


def install() -> None:
    """A declared name that is a keyword, or that the module has already, takes a `_` after it."""
    for name, kind in DECLARED.items():
        if keyword.iskeyword(name) or name in vars(world):
            while name in DECLARED:
                name += "_"
        vars(world)[name] = kind
    atexit.register(close)
    sys.modules[MODULE_NAME] = world


def uninstall() -> None:
    if sys.modules.get(MODULE_NAME) is world:
        del sys.modules[MODULE_NAME]
    atexit.unregister(close)


vars(world).update(Entity=Entity, Vector=Vector, create=create, each=each,
                   handle=as_decorator(world.handle), on=as_decorator(world.on),
                   on_returned=as_decorator(world.on_returned),
                   on_timer=as_decorator(world.on_timer))
