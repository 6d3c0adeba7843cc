from shelves import capacity


def test_capacity():
    assert capacity(2, 2) == 4
    assert capacity(0, 0) == 0
