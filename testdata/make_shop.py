#!/usr/bin/env python3
"""Makes up the shop in shop/, and works out in plain Python what each report must print for it, in expected/.

The data has what trips a report up: ties, repeat visits, unknown products, months and years without
sales, NULLs, and columns under their other names.
"""

from __future__ import annotations

import csv
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

Row = Sequence[object]
Table = tuple[str, Iterable[Row]]

HERE = Path(__file__).resolve().parent
CENT = Decimal("0.01")
NEW_YEAR = date(2024, 1, 1)
GOODS = ["Green tea, loose", '27" monitor', "无线耳机", "Steel bottle", "Linen shirt", "Desk lamp"]

dice = random.Random(7)


def save(name: str, *tables: Table) -> None:
    path = HERE / name
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for header, rows in tables:
            writer.writerows([header.split(), *rows])


def moment(day: date) -> str:
    return f"{day} {dice.randrange(24):02}:{dice.randrange(60):02}:{dice.randrange(60):02}"


def share(part: int, whole: int) -> float | None:
    return float((Decimal(part) / whole).quantize(Decimal("0.0001"), ROUND_HALF_UP)) if whole else None


def most(counts: Counter[int]) -> list[tuple[int, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]


def top_liked() -> None:
    brands = {product: 100 + dice.randrange(14) for product in range(1, 41)}
    products = [(product, 1, -1, 2, 4 + product % 3, brand) for product, brand in brands.items()]
    save("shop/product.csv", ("product_id a1 a2 a3 category brand", [*products, products[0]]))

    likes: Counter[int] = Counter()
    # One month is written with words, and one with JD's names and codes.
    for month, key, kinds in [(1, "product_id", ["like", "browse", "order"]), (2, "sku_id", ["5", "1", "4"])]:
        rows = []
        for _ in range(200):
            product, kind = dice.randrange(1, 45), dice.choice(kinds)
            when = moment(date(2024, month, dice.randrange(1, 29)))
            rows.append((dice.randrange(1, 301), product, when, dice.choice([None, 14, 27]), kind))
            likes.update([product] if kind == kinds[0] else [])
        save(f"shop/action_2024{month:02}.csv", (f"user_id {key} time model_id type", rows))

    by_brand = Counter(brands[product] for product in likes.elements() if product in brands)
    save(
        "expected/top-liked.csv",
        ("brand likes", most(by_brand)),
        ("product_id brand likes", [(product, brands.get(product), count) for product, count in most(likes)]),
        ("likes for_unknown_products", [(likes.total(), likes.total() - by_brand.total())]),
    )


def worst_rated() -> None:
    ratings = [(product, dice.choice([1, 2, 3, 4, 4]), dice.randrange(12) / 40) for product in range(1, 41)]
    weeks = ["2024-02-05", "2024-02-12"]
    rows = [(week, product, band, int(rate > 0), rate) for week in weeks for product, band, rate in ratings]
    save("shop/comment.csv", ("deadline product_id comment_num has_bad_comment bad_comment_rate", rows))
    worst = sorted((rating for rating in ratings if rating[1] == 4), key=lambda rating: (-rating[2], rating[0]))
    save("expected/worst-rated.csv", ("product_id comment_num bad_comment_rate", worst[:10]))


def orders_by_time() -> None:
    special = {NEW_YEAR: "holiday", date(2024, 2, 12): "holiday", date(2024, 2, 18): "working day"}
    save("shop/holidays.csv", ("date type", special.items()))
    year = [NEW_YEAR + timedelta(days) for days in range(200)]
    days = sorted([*special, *dice.choices([day for day in year if day.month != 3], k=120)])
    rows: list[Row] = []
    totals: list[tuple[date, Decimal]] = []
    for order, day in enumerate(days, start=5001):
        when, total = moment(day), Decimal(0)
        for goods in dice.sample(range(len(GOODS)), dice.randint(1, 3)):
            quantity, price = dice.randint(1, 4), (499 + 1250 * goods) * CENT
            rows.append((len(rows) + 1, order, 900 + goods, quantity, price, GOODS[goods], when))
            total += quantity * price
        totals.append((day, total))
    save("shop/order_goods.csv", ("ogid orderid goodsid goodsnum goodsprice goodsname createtime", rows))

    def by(column: str, label: Callable[[date], str], order: Callable[[list[str]], list[str]] = sorted) -> Table:
        labels = order(list(dict.fromkeys(label(day) for day in year if day <= days[-1])))
        sums = {name: [total for day, total in totals if label(day) == name] for name in labels}
        return f"{column} order_count order_money", [(name, len(s), sum(s, 0 * CENT)) for name, s in sums.items()]

    periods = [
        by("quarter", lambda day: f"{day.year}-Q{(day.month + 2) // 3}"),
        by("month", lambda day: f"{day:%Y-%m}"),
        by("weekday", lambda day: f"{day:%A}", order=list),  # The year began on a Monday.
        by("date_type", lambda day: special.get(day, "working day" if day.weekday() < 5 else "rest day")),
    ]
    left_out = ("order_count order_money", [(0, "0.00")])
    save("expected/orders-by-time.csv", *periods, left_out)
    stacked = sorted((kind, *row) for kind, (_, lines) in enumerate(periods, start=1) for row in lines)
    save("expected/order-warehouse.csv", ("date_type date_val order_count order_money", stacked), left_out)


def funnel() -> None:
    def visitor(user: int) -> tuple[int, str, str, str]:
        day = date(2024, dice.choice([1, 2, 4]), dice.randrange(1, 29))
        return user, str(day), dice.choice(["Desktop", "Desktop", "Mobile"]), dice.choice(["Female", "Male"])

    users = [visitor(user) for user in range(1, 301)]
    save("shop/user_table.csv", ("user_id date device sex", users))
    sizes = {"home_page": 300, "search_page": 171, "payment_page": 58, "payment_confirmation": 23}
    reached = [user[0] for user in users]
    for step, size in sizes.items():
        reached = dice.sample(reached, size)
        visits = reached + dice.choices(reached, k=size // 10)
        save(f"shop/{step}_table.csv", ("user_id page", [(user, step) for user in visits]))

    counts = [None, *sizes.values(), None]
    steps = [
        (step, size, before, after, before and before - size, before and share(before - size, before))
        for (step, size), before, after in zip(sizes.items(), counts, counts[2:], strict=False)
    ]

    def conversion(column: str, field: int, labels: list[str]) -> Table:
        groups = {label: {user[0] for user in users if str(user[field]).startswith(label)} for label in labels}
        tallies = [(label, len(group), len(group.intersection(reached))) for label, group in groups.items()]
        return f"{column} users buyers conversion", [(*tally, share(tally[2], tally[1])) for tally in tallies]

    save(
        "expected/funnel.csv",
        ("step users users_before users_after users_lost drop_off_rate", steps),
        conversion("device", 2, ["Desktop", "Mobile"]),
        conversion("sex", 3, ["Female", "Male"]),
        conversion("month", 1, ["2024-01", "2024-02", "2024-03", "2024-04"]),
    )


def merge_branches() -> None:
    header = "ORDERNUMBER QUANTITYORDERED PRICEEACH SALES ORDERDATE STATUS PRODUCTLINE PRODUCTCODE CUSTOMERNAME"
    customers = [("Harbour Toys, Ltd.", "Boston", "MA", "USA"), ("Maquettes du Sud", "Nîmes", "", "France")]
    branches = {"branch_north": [2021, 2023, 2024], "branch_south": [2023, 2024]}
    data: list[Row] = []
    sold: list[tuple[int, str, int, Decimal]] = []
    for branch, open_years in branches.items():
        rows = []
        for _ in range(25):
            day = date(dice.choice(open_years), dice.randint(1, 12), dice.randint(1, 28))
            number, quantity, price = 10100 + len(data), dice.randint(5, 50), dice.randint(2000, 9999) * CENT
            goods = (dice.choice(["Shipped", "On Hold"]), dice.choice(["Planes", "Ships"]), f"S{dice.randrange(99)}_1")
            name, city, state, country = dice.choice(customers)
            amounts = (quantity, float(price), float(quantity * price))
            rows.append(
                (number, *amounts, f"{day.month}/{day.day}/{day.year} 0:00", *goods, name, city, state, country)
            )
            data.append((branch, number, day, *amounts, *goods, name, city, state or "N/A", country))
            sold.append((day.year, branch, quantity, quantity * price))
        save(f"shop/{branch}.csv", (f"{header} CITY STATE COUNTRY", rows))

    def totals(*key: object) -> Row:
        lines = [line for line in sold if line[: len(key)] == key]
        return *key, sum(line[2] for line in lines), sum((line[3] for line in lines), 0 * CENT)

    columns = "branch order_number order_date quantity price sales status product_line product_code customer"
    years = range(2021, 2025)
    save(
        "expected/merge-branches.csv",
        (f"{columns} city state country", data),
        ("year quantity sales", [totals(year) for year in years]),
        ("year branch quantity sales", [totals(year, branch) for year in years for branch in branches]),
    )


if __name__ == "__main__":
    for make in (top_liked, worst_rated, orders_by_time, funnel, merge_branches):
        make()
