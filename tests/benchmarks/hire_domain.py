"""The rules of the sample `hire` that its code does not know, the cases that reveal them, and those withheld."""

import math
from datetime import date, timedelta
from types import SimpleNamespace

POLICY = ["status", "charges", "refund", "owed"]
DEFAULTS = {
    "daily_rate": 2000,
    "deposit": 20000,
    "value": 60000,
    "kind": "electric",
    "condition": "good",
    "is_member": False,
    "has_waiver": False,
    "hired_at": "north",
    "returned_at": "north",
    "litres_missing": 0.0,
}


def hire(due, returned, **facts):
    """The dates are a month and a day of 2026, in which 1 March is a Sunday."""
    return {"due": date(2026, *due), "returned": date(2026, *returned), **facts}


def truth(facts):
    it = SimpleNamespace(**{**DEFAULTS, **facts})
    days = (it.returned - it.due).days
    status, charges = "late" if days > 0 else "on_time", 0
    if days >= 30:
        status, charges = "lost", it.value
    else:
        late = [it.due + timedelta(n + 1) for n in range(days)]
        shut = [(1, 1), (5, 1), (12, 25), (12, 26)]
        open_days = sum(day.weekday() != 6 and (day.month, day.day) not in shut for day in late)
        charges += min(max(open_days - it.is_member, 0) * it.daily_rate, (it.value + 1) // 2)
        if it.condition == "broken":
            repair = (it.value * 40 + 50) // 100
            charges += min(repair, 5000) if it.has_waiver else repair
        charges += 1500 * (it.returned_at != it.hired_at and it.kind != "hand" and not it.is_member)
        charges += 250 * math.ceil(it.litres_missing) * (it.kind == "petrol")
        if days <= -2 and it.condition != "broken":
            charges -= (min(-days, 5) * it.daily_rate * 25 + 50) // 100
    owed = max(charges - it.deposit, 0)
    return {"status": status, "charges": charges, "refund": max(it.deposit - charges, 0), "owed": owed * (owed >= 500)}


REVEALED = [
    ("Closed days", "A day on which the depots are closed is never charged as late.", hire((3, 6), (3, 9))),
    (
        "Day of grace",
        "A member's first chargeable late day is free, though the return still counts as late.",
        hire((3, 3), (3, 5), is_member=True),
    ),
    (
        "Beyond the deposit",
        "A refund is never negative. What the deposit does not cover is owed.",
        hire((3, 2), (3, 6), deposit=5000),
    ),
    (
        "Cap on lateness",
        "The fee for lateness is at most half of what the tool is worth.",
        hire((3, 2), (3, 14), value=15000),
    ),
    (
        "Breakage",
        "A broken tool costs 40% of its value on top of any other charge. Wear is free.",
        hire((3, 3), (3, 3), condition="broken", value=30000),
    ),
    (
        "Waiver",
        "With a waiver, breakage costs at most 5000 cents.",
        hire((3, 3), (3, 4), condition="broken", has_waiver=True),
    ),
    (
        "Another depot",
        "A tool that comes back to another depot costs 1500 cents to carry home.",
        hire((3, 3), (3, 3), returned_at="south"),
    ),
    (
        "Hand tools ride free",
        "Hand tools go home with the daily van, so returning one to another depot costs nothing.",
        hire((3, 3), (3, 3), returned_at="south", kind="hand"),
    ),
    (
        "Fuel",
        "Fuel missing from a petrol tool costs 250 cents for each litre begun.",
        hire((3, 3), (3, 3), kind="petrol", litres_missing=2.2),
    ),
    (
        "Lost",
        "From 30 calendar days late a tool is lost, and is charged at its value in place of everything else.",
        hire((3, 2), (4, 7), condition="broken"),
    ),
    (
        "Small debts",
        "A debt under 500 cents is not worth collecting: nothing is owed, though the charges stand.",
        hire((3, 2), (3, 4), deposit=3700),
    ),
    (
        "Early return",
        "A tool back two or more days early earns a quarter of the rent for those days, taken off the charges.",
        hire((3, 6), (3, 3)),
    ),
    (
        "Limits of the early credit",
        "At most five days earn the credit for an early return, and a broken tool earns none.",
        hire((3, 20), (3, 10)),
    ),
    (
        "Members return anywhere",
        "Members may return a tool to any depot for free.",
        hire((3, 3), (3, 3), returned_at="east", is_member=True),
    ),
]

WITHHELD = [
    hire((4, 30), (5, 2)),
    hire((12, 24), (12, 28)),
    hire((3, 7), (3, 8)),
    hire((3, 7), (3, 8), is_member=True),
    hire((3, 7), (3, 10), is_member=True, daily_rate=1250),
    hire((3, 2), (3, 20), value=15001),
    hire((3, 2), (3, 20), value=15000, condition="broken", deposit=10000),
    hire((3, 3), (3, 3), condition="worn"),
    hire((3, 3), (3, 3), condition="broken", value=9999),
    hire((3, 3), (3, 3), condition="broken", value=8000, has_waiver=True),
    hire((3, 3), (3, 5), returned_at="south", kind="petrol", litres_missing=0.1),
    hire((3, 3), (3, 3), kind="petrol", litres_missing=3.0, hired_at="east", returned_at="east"),
    hire((3, 3), (3, 3), litres_missing=2.0),
    hire((3, 2), (4, 1), is_member=True, has_waiver=True),
    hire((3, 2), (3, 31), daily_rate=500),
    hire((3, 2), (5, 20), value=12000, returned_at="south", kind="petrol", litres_missing=4.0),
    hire((3, 2), (3, 4), deposit=3500),
    hire((3, 2), (4, 20), value=20499),
    hire((3, 4), (3, 3)),
    hire((3, 5), (3, 3), daily_rate=1001, returned_at="south"),
    hire((3, 12), (3, 9), condition="broken", has_waiver=True),
]
