from fines import fine


def test_grace():
    assert fine(2) == 0


def test_third_day():
    assert fine(3) == 60


def test_week():
    assert fine(7) == 140
