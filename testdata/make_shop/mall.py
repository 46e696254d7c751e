"""Users, products, comments and actions, and the five reports on them."""

from __future__ import annotations

from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from tools import Row, dice, moment, save, share

TYPES = ["like", "browse", "order"]


class Action(NamedTuple):
    time: datetime
    category: str
    type: str


def most(counts: Counter[int]) -> list[tuple[int, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]


def actions() -> None:
    brands = {product: 100 + dice.randrange(14) for product in range(1, 41)}
    products = [(product, 1, -1, 2, 4 + product % 3, brand) for product, brand in brands.items()]
    save("shop/product.csv", ("product_id a1 a2 a3 category brand", [*products, products[0]]))

    likes: Counter[int] = Counter()
    done: list[Action] = []
    # One month is written with words, and one with JD's names and codes.
    for month, key, kinds in [(1, "product_id", TYPES), (2, "sku_id", ["5", "1", "4"])]:
        rows = []
        for _ in range(200):
            product, kind = dice.randrange(1, 45), dice.choice(kinds)
            when = moment(date(2024, month, dice.randrange(1, 29)))
            rows.append((dice.randrange(1, 301), product, when, dice.choice([None, 14, 27]), kind))
            likes.update([product] if kind == kinds[0] else [])
            category = str(4 + product % 3) if product in brands else "unknown"
            done.append(Action(datetime.fromisoformat(when), category, TYPES[kinds.index(kind)]))
        save(f"shop/action_2024{month:02}.csv", (f"user_id {key} time model_id type", rows))

    by_brand = Counter(brands[product] for product in likes.elements() if product in brands)
    save(
        "expected/top-liked.csv",
        ("brand likes", most(by_brand)),
        ("product_id brand likes", [(product, brands.get(product), count) for product, count in most(likes)]),
        ("likes for_unknown_products", [(likes.total(), likes.total() - by_brand.total())]),
    )
    activity(done)


def activity(done: list[Action]) -> None:
    def tally(actions: list[Action]) -> tuple[int, int]:
        return sum(a.type == "browse" for a in actions), sum(a.type == "order" for a in actions)

    first, last = min(a.time.date() for a in done), max(a.time.date() for a in done)
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    categories = [
        (name, *tally([a for a in done if a.category == name])) for name in sorted({a.category for a in done})
    ]
    categories.sort(key=lambda row: -row[1])
    browses, orders = tally(done)
    save(
        "expected/activity.csv",
        ("actions browses orders orders_per_browse", [(len(done), browses, orders, share(orders, browses))]),
        ("day browses orders", [(day, *tally([a for a in done if a.time.date() == day])) for day in days]),
        ("hour browses orders", [(hour, *tally([a for a in done if a.time.hour == hour])) for hour in range(24)]),
        ("category browses orders orders_per_browse", [(*row, share(row[2], row[1])) for row in categories]),
        ("type actions", Counter(sorted(a.type for a in done)).most_common()),
        ("browses orders", [(0, 0)]),
    )


def comments() -> None:
    ratings = [(product, dice.choice([1, 2, 3, 4, 4]), dice.randrange(12) / 40) for product in range(1, 41)]
    weeks = ["2024-02-05", "2024-02-12"]
    rows = [(week, product, band, int(rate > 0), rate) for week in weeks for product, band, rate in ratings]
    save("shop/comment.csv", ("deadline product_id comment_num has_bad_comment bad_comment_rate", rows))
    worst = sorted((rating for rating in ratings if rating[1] == 4), key=lambda rating: (-rating[2], rating[0]))
    save("expected/worst-rated.csv", ("product_id comment_num bad_comment_rate", worst[:10]))
    reviews([(band, Decimal(str(rate))) for _, band, rate in ratings])


def reviews(ratings: list[tuple[int, Decimal]]) -> None:
    def tally(rates: list[Decimal]) -> Row:
        return len(rates), sum(rate > 0 for rate in rates), share(sum(rates), len(rates))

    rates = [rate for _, rate in ratings]
    bands = enumerate(["none", "1", "2 to 10", "11 to 50", "over 50"])
    ranges = {"0%": 0, "up to 2%": 2, "up to 5%": 5, "up to 10%": 10, "up to 25%": 25, "over 25%": 100}
    by_range = Counter(next(name for name, top in ranges.items() if 100 * rate <= top) for rate in rates)
    bad = "with_bad_comments average_bad_comment_rate"
    save(
        "expected/reviews.csv",
        (f"products with_comments {bad}", [(len(rates), *tally(rates))]),
        (f"comments products {bad}", [(name, *tally([r for b, r in ratings if b == band])) for band, name in bands]),
        ("bad_comments products", [(name, by_range[name]) for name in ranges]),
        ("reason products", []),
    )


def users() -> None:
    bands = {"15岁以下": "15岁以下", "26-35岁": "26-35岁", "56岁以上": "56岁以上", "-1": "unknown", None: "unknown"}
    genders = {0: "male", 1: "female", 2: "withheld", None: "unknown"}
    levels = [1, 2, 2, 10, None]
    rows = [(n, dice.choice([*bands]), dice.choice([0, 1, *genders]), dice.choice(levels)) for n in range(1, 121)]
    save("shop/user.csv", ("user_id age sex user_lv_cd", [*rows, *rows[:3], (None, "26-35岁", 1, 1)]))

    by_age, by_level = Counter(bands[row[1]] for row in rows), Counter(row[3] for row in rows)
    by_gender = Counter(sorted(genders[row[2]] for row in rows))
    known = (len(rows) - by_age["unknown"], by_gender["male"] + by_gender["female"])
    save(
        "expected/audience.csv",
        ("users with_known_age with_known_gender", [(len(rows), *(share(count, len(rows)) for count in known))]),
        (
            "age users share",
            [(age, by_age[age], share(by_age[age], len(rows))) for age in dict.fromkeys(bands.values())],
        ),
        ("gender users share", [(*row, share(row[1], len(rows))) for row in by_gender.most_common()]),
        ("level users share", [(n, by_level[n], share(by_level[n], len(rows))) for n in dict.fromkeys(levels)]),
        ("without_id repeated", [(1, 3)]),
    )
