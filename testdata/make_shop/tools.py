"""What the parts of the shop share: the dice, rounding as SQL does, and writing a file."""

from __future__ import annotations

import csv
import random
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

Row = Sequence[object]
Table = tuple[str, Iterable[Row]]

TESTDATA = Path(__file__).resolve().parent.parent
CENT = Decimal("0.01")

dice = random.Random(7)


def save(name: str, *tables: Table) -> None:
    """A header's names are parted by commas, or else by spaces."""
    path = TESTDATA / name
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for header, rows in tables:
            writer.writerows([header.split("," if "," in header else None), *rows])


def moment(day: date) -> str:
    return f"{day} {dice.randrange(24):02}:{dice.randrange(60):02}:{dice.randrange(60):02}"


def share(part: int | Decimal, whole: int | Decimal, places: int = 4) -> float | None:
    return float((Decimal(part) / whole).quantize(Decimal(10) ** -places, ROUND_HALF_UP)) if whole else None


def money(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, 0 * CENT)
