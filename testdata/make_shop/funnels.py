"""Visits to four pages, a log of events, and the funnel through each."""

from __future__ import annotations

from collections import Counter
from datetime import date, datetime, timedelta
from itertools import pairwise, product

from tools import Table, dice, save, share


def pages() -> None:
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
        ("users buyers conversion", [(len(users), len(reached), share(len(reached), len(users)))]),
    )


def events() -> None:
    """Times are whole days, so that many events tie, and many lie on the very edge of the window."""
    steps, start = ["view", "cart", "checkout", "purchase"], datetime(2024, 3, 1, 12)
    log = [
        (dice.randrange(1, 61), dice.choice([*steps, "search"]), start + timedelta(dice.randrange(20)))
        for _ in range(600)
    ]
    save("shop/events.csv", ("user_id event_name event_time", [*log, (None, "view", start), (1, "view", None)]))

    def reaches(user: int, depth: int) -> bool:
        choices = [[time for who, what, time in log if (who, what) == (user, step)] for step in steps[:depth]]
        return any([*run] == sorted(run) and run[-1] - run[0] <= timedelta(7) for run in product(*choices))

    users = [sum(reaches(user, depth) for user in range(1, 61)) for depth in range(1, len(steps) + 1)]
    lost = [(None, None), *((a - b, share(a - b, a)) for a, b in pairwise(users))]
    rows = [(step, n, *loss, share(n, users[0])) for step, n, loss in zip(steps, users, lost, strict=True)]
    others = [("not a step", "search", Counter(row[1] for row in log)["search"]), ("no user or time", "view", 2)]
    save(
        "expected/event-funnel.csv",
        ("started finished conversion", [(users[0], users[-1], share(users[-1], users[0]))]),
        ("step users users_lost drop_off_rate conversion", rows),
        ("reason event events", others),
    )
