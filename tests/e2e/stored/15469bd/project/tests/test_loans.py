from loans import may_borrow


def test_four():
    assert may_borrow(4)


def test_five():
    assert not may_borrow(5)
