from datetime import date, timedelta

HOLIDAYS = {(1, 1), (5, 1), (12, 25), (12, 26)}


def is_closed(day: date) -> bool:
    """Whether the depots are shut all day."""
    return day.weekday() == 6 or (day.month, day.day) in HOLIDAYS


def days_after(start: date, end: date) -> list[date]:
    """Each day after `start`, up to and including `end`."""
    return [start + timedelta(n) for n in range(1, (end - start).days + 1)]
