from datetime import date

from depot.hire import Hire
from depot.returns import settle


def test_on_time():
    assert settle(Hire(date(2026, 3, 3), date(2026, 3, 3)))["refund"] == 20000


def test_late():
    assert settle(Hire(date(2026, 3, 3), date(2026, 3, 5)))["charges"] == 4000
