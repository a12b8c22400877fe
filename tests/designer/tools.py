"""What the tests of the designers' tools share."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "emit"))

from harness import ENTDEF, ROOT, entdef, main, read, run, write  # noqa: E402

__all__ = ["ENTDEF", "ROOT", "entdef", "equal", "main", "read", "run", "shipped_schemas", "write"]


def equal(found, wanted):
    assert found == wanted, f"\nfound:  {found!r}\nwanted: {wanted!r}"


def shipped_schemas():
    """The schemas that users read as examples."""
    return sorted([*ROOT.glob("schemas/**/*.def"), *ROOT.glob("examples/**/*.def")])
