"""An order export in the shape of Shopify's, and the four reports on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations

from tools import CENT, Row, dice, money, save, share

HEADER = (
    "Name,Email,Financial Status,Currency,Total,Discount Amount,Created at,Lineitem quantity,Lineitem name,"
    "Lineitem price,Cancelled at,Refunded Amount"
)
PRICES = {
    "Green tea, loose": 1250,
    "Teapot": 3400,
    "Mug": 1250,
    "龙井": 4800,
    "Whisk": 990,
    "Honey": 450,
    "Filters": 300,
}
STATUSES = ["paid"] * 14 + ["pending", "partially_refunded", "refunded", "voided"]


@dataclass
class Order:
    email: str | None
    time: datetime | None
    lines: list[tuple[str, int]]
    status: str = "paid"
    currency: str = "USD"
    is_cancelled: bool = False
    discount: Decimal = 0 * CENT

    @property
    def customer(self) -> str:
        return (self.email or "").lower()

    @property
    def day(self) -> date:
        assert self.time
        return self.time.astimezone(UTC).date()

    @property
    def month(self) -> int:
        return 12 * self.day.year + self.day.month - 1

    @property
    def amount(self) -> Decimal:
        return money(PRICES[product] * quantity * CENT for product, quantity in self.lines)

    @property
    def refund(self) -> Decimal:
        return {"refunded": self.amount, "partially_refunded": 300 * CENT}.get(self.status, 0 * CENT)

    @property
    def void(self) -> str | None:
        return self.status if self.status in ("refunded", "voided") else "cancelled" if self.is_cancelled else None

    @property
    def fault(self) -> str | None:
        """Why its money is not counted."""
        return self.void or ("no date" if not self.time else "another currency" if self.currency != "USD" else None)

    def rows(self, number: int) -> Iterator[Row]:
        time = self.time and f"{self.time:%Y-%m-%d %H:%M:%S %z}"
        head: Row = (self.status, self.currency, self.amount - self.discount + 5, self.discount)
        tail: Row = (time if self.is_cancelled else None, self.refund)
        for product, quantity in self.lines:
            yield f"#{number}", self.email, *head, time, quantity, product, PRICES[product] * CENT, *tail
            head, tail = [None] * len(head), [None] * len(tail)


def label(month: int) -> str:
    return f"{month // 12}-{month % 12 + 1:02}"


def orders() -> None:
    start = datetime(2023, 1, 1, tzinfo=timezone(timedelta(hours=-5)))
    times = sorted(start + timedelta(minutes=dice.randrange(480 * 24 * 60)) for _ in range(190))
    made = []
    for time in (time for time in times if time.astimezone(UTC).month != 7):
        email = dice.choice(["c{}@example.com", "C{}@Example.com"]).format(int(90 * dice.random() ** 2))
        lines = [(dice.choice([*PRICES]), dice.randint(1, 3)) for _ in range(dice.randint(1, 4))]
        order = Order(email if dice.random() < 0.93 else None, time, lines, dice.choice(STATUSES))
        order.currency = "EUR" if dice.random() < 0.05 else "USD"
        order.is_cancelled = order.status == "voided" or dice.random() < 0.04
        order.discount = dice.choice([0, 0, 0, 200]) * CENT
        made.append(order)
    made += [
        Order("c1@example.com", None, [("Mug", 1)]),
        Order("c0@example.com", times[-1], [("Teapot", -1)]),
        Order("only.returns@example.com", times[-2], [("Honey", -2)]),
        *(Order(f"twin{n}@example.com", times[5], [("Whisk", 1)]) for n in range(3)),
    ]
    save("shop/orders_export.csv", (HEADER, [row for n, order in enumerate(made, 1001) for row in order.rows(n)]))
    for report in (sales, cohorts, rfm, basket):
        report(made)


def sales(made: list[Order]) -> None:
    def figures(group: list[Order]) -> tuple[Decimal, int, int, Decimal | None]:
        revenue, bought = money(o.amount for o in group), [o for o in group if o.amount > 0]
        value = (revenue / len(bought)).quantize(CENT, ROUND_HALF_UP) if bought else None
        return revenue, len(bought), len({o.customer for o in bought if o.customer}), value

    def change(month: int, back: int) -> float | None:
        before = by_month.get(month - back)
        return before and share(by_month[month][0] - before[0], before[0])

    counted = [o for o in made if not o.fault]
    span = range(min(o.month for o in counted), max(o.month for o in counted) + 1)
    by_month = {month: figures([o for o in counted if o.month == month]) for month in span}
    months = [(label(m), *by_month[m], change(m, 1), by_month.get(m - 12, [None])[0], change(m, 12)) for m in span]

    units = {name: sum(n for o in counted for product, n in o.lines if product == name) for name in sorted(PRICES)}
    earned = {name: count * PRICES[name] * CENT for name, count in units.items()}
    total = money(earned.values())
    above = {name: money(other for other in earned.values() if other > earned[name]) / total for name in earned}
    grade = {name: "A" if 100 * part < 80 else "B" if 100 * part < 95 else "C" for name, part in above.items()}
    best = sorted(earned, key=lambda name: -earned[name])
    classes = {letter: [earned[name] for name in grade if grade[name] == letter] for letter in "ABC"}

    statuses = {s: figures([o for o in counted if o.status == s]) for s in sorted({o.status for o in counted})}
    remarks = {
        "no customer: in revenue, not among customers": [o.amount for o in counted if not o.customer],
        "order discounts, not taken off revenue": [o.discount for o in counted if o.discount],
        "partial refunds, not taken off revenue": [o.refund for o in counted if o.refund],
        "returns, taken off revenue": [o.amount for o in counted if o.amount < 0],
    }
    faults = sorted({(o.fault, o.currency) for o in made if o.fault})
    left_out = {key: [o.amount for o in made if (o.fault, o.currency) == key] for key in faults}
    save(
        "expected/sales.csv",
        ("revenue orders customers order_value", [figures(counted)]),
        ("month revenue orders customers order_value change_on_month revenue_year_before change_on_year", months),
        (
            "product units revenue share class",
            [(p, units[p], earned[p], share(earned[p], total), grade[p]) for p in best],
        ),
        ("class products revenue share", [(c, len(s), money(s), share(money(s), total)) for c, s in classes.items()]),
        (
            "status currency orders revenue",
            [(s, "USD", f[1], f[0]) for s, f in sorted(statuses.items(), key=lambda item: -item[1][0])],
        ),
        ("remark orders amount", [(remark, len(amounts), money(amounts)) for remark, amounts in remarks.items()]),
        ("reason currency orders amount", [(*key, len(amounts), money(amounts)) for key, amounts in left_out.items()]),
    )


def tally(reasons: list[str | None]) -> list[tuple[str, int]]:
    return sorted(Counter(filter(None, reasons)).items())


def cohorts(made: list[Order]) -> None:
    def reason(o: Order) -> str | None:
        flaws = {"no date": not o.time, "no customer": not o.customer, "return": o.amount < 0}
        return o.void or next((name for name, has in flaws.items() if has), None)

    def repeats(group: list[list[int]]) -> Row:
        again = sum(len(months) > 1 for months in group)
        return len(group), again, share(again, len(group))

    counted = [o for o in made if not reason(o)]
    histories = [[o.month for o in counted if o.customer == name] for name in {o.customer for o in counted}]
    last = max(map(max, histories))
    groups = {first: [h for h in histories if min(h) == first] for first in range(min(map(min, histories)), last + 1)}
    cells = [
        (label(first), age, active := sum(first + age in months for months in group), share(active, len(group)))
        for first, group in groups.items()
        for age in range(13)
        if group and first + age <= last
    ]
    save(
        "expected/cohorts.csv",
        (
            "customers repeat_customers repeat_rate orders_per_customer",
            [(*repeats(histories), share(len(counted), len(histories), 2))],
        ),
        ("cohort month_number customers retention", cells),
        ("cohort customers repeat_customers repeat_rate", [(label(m), *repeats(group)) for m, group in groups.items()]),
        ("reason orders", tally([reason(o) for o in made])),
    )


def segment(recency: int, frequency: int, spend: int, orders: int) -> str:
    if recency >= 3:
        if frequency >= 3:
            return "Champions" if min(recency, frequency, spend) >= 4 else "Loyal"
        return "New" if recency >= 4 and orders == 1 else "Promising"
    if frequency >= 2 or spend >= 4:
        return "Cannot lose" if min(frequency, spend) >= 4 else "At risk"
    return "Hibernating" if recency == 2 else "Lost"


def rfm(made: list[Order]) -> None:
    counted = [o for o in made if not o.fault and o.customer]
    names = sorted({o.customer for o in counted if o.amount > 0})
    days = {name: [o.day for o in counted if o.customer == name and o.amount > 0] for name in names}
    spent = {name: money(o.amount for o in counted if o.customer == name) for name in names}
    since = {name: (max(map(max, days.values())) - max(days[name])).days for name in names}

    def fifths(others: Iterable[bool]) -> int:
        return 5 * sum(others) // len(names)

    def frequency(count: int) -> int:
        repeaters = [len(history) for history in days.values() if len(history) > 1]
        return 1 if count == 1 else min(count, 2 + 4 * sum(other < count for other in repeaters) // len(repeaters))

    scores = {
        name: (
            5 - fifths(since[other] < since[name] for other in names),
            frequency(len(days[name])),
            5 - fifths(spent[other] > spent[name] for other in names),
        )
        for name in names
    }
    segments = {name: segment(r, f, m, len(days[name])) for name, (r, f, m) in scores.items()}
    groups = {kind: [name for name in names if segments[name] == kind] for kind in sorted({*segments.values()})}
    earned = {kind: money(spent[name] for name in group) for kind, group in groups.items()}
    total, sizes = money(earned.values()), Counter(segments.values())

    def describe(kind: str) -> Row:
        sums = sum(len(days[name]) for name in groups[kind]), sum(since[name] for name in groups[kind])
        return kind, sizes[kind], earned[kind], share(earned[kind], total), *(share(n, sizes[kind], 1) for n in sums)

    def reason(o: Order) -> str | None:
        stranger = "return by someone with no order" if o.customer else "no customer"
        return o.fault or (None if o.customer in names else stranger)

    cells = Counter((f, r) for r, f, _ in scores.values())
    save(
        "expected/rfm.csv",
        (
            "customers champions champions_share_of_revenue slipping_away",
            [
                (
                    len(names),
                    sizes["Champions"],
                    share(earned["Champions"], total),
                    sizes["Cannot lose"] + sizes["At risk"],
                )
            ],
        ),
        (
            "segment customers revenue share_of_revenue average_orders average_days_since",
            map(describe, sorted(groups, key=lambda kind: -earned[kind])),
        ),
        ("frequency recency customers", [(f, r, cells[f, r]) for f in range(5, 0, -1) for r in range(1, 6)]),
        (
            "customer segment last_order days_since orders revenue recency frequency money",
            [
                (name, segments[name], max(days[name]), since[name], len(days[name]), spent[name], *scores[name])
                for name in sorted(names, key=lambda name: -spent[name])
            ],
        ),
        ("reason orders", tally([reason(o) for o in made])),
    )


def basket(made: list[Order]) -> None:
    reasons = [o.void or ("return" if o.amount < 0 else None) for o in made]
    baskets = [sorted({product for product, _ in o.lines}) for o, why in zip(made, reasons, strict=True) if not why]
    singles = Counter(product for products in baskets for product in products)
    pairs = Counter(pair for products in baskets for pair in combinations(products, 2))
    best = sorted(pairs.items(), key=lambda item: (-item[1], singles[item[0][0]] * singles[item[0][1]], item[0]))
    count, several = len(baskets), sum(len(products) > 1 for products in baskets)
    rows = [
        (f"{a} + {b}", n, share(n, count), share(n, singles[a]), share(n * count, singles[a] * singles[b], 2))
        for (a, b), n in best[:15]
    ]
    save(
        "expected/basket.csv",
        (
            "orders with_several_products products_per_order",
            [(count, share(several, count), share(singles.total(), count, 2))],
        ),
        ("pair orders support confidence lift", rows),
        ("reason orders", tally(reasons)),
    )
