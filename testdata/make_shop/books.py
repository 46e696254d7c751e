"""The order lines of a warehouse and of two branches, and the three reports on them."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal

from tools import CENT, Row, Table, dice, moment, money, save

NEW_YEAR = date(2024, 1, 1)
GOODS = ["Green tea, loose", '27" monitor', "无线耳机", "Steel bottle", "Linen shirt", "Desk lamp"]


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
        return f"{column} order_count order_money", [(name, len(s), money(s)) for name, s in sums.items()]

    periods = [
        by("quarter", lambda day: f"{day.year}-Q{(day.month + 2) // 3}"),
        by("month", lambda day: f"{day:%Y-%m}"),
        by("weekday", lambda day: f"{day:%A}", order=list),  # The year began on a Monday.
        by("date_type", lambda day: special.get(day, "working day" if day.weekday() < 5 else "rest day")),
    ]
    left_out = ("order_count order_money", [(0, "0.00")])
    whole = ("order_count order_money", [(len(totals), money(total for _, total in totals))])
    save("expected/orders-by-time.csv", *periods, whole, left_out)
    stacked = sorted((kind, *row) for kind, (_, lines) in enumerate(periods, start=1) for row in lines)
    save("expected/order-warehouse.csv", ("date_type date_val order_count order_money", stacked), left_out)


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
        return *key, sum(line[2] for line in lines), money(line[3] for line in lines)

    columns = "branch order_number order_date quantity price sales status product_line product_code customer"
    years = range(2021, 2025)
    save(
        "expected/merge-branches.csv",
        (f"{columns} city state country", data),
        ("year quantity sales", [totals(year) for year in years]),
        ("year branch quantity sales", [totals(year, branch) for year in years for branch in branches]),
    )
