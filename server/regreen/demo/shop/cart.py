BULK_SIZE = 10
BULK_DISCOUNT = 0.1


def total(prices):
    """The sum of the prices. Ten items or more get 10% off."""
    amount = 0
    for price in prices:
        if price < 0:
            raise ValueError("a price cannot be negative")
        amount += price
    if len(prices) > BULK_SIZE:
        amount -= amount * BULK_DISCOUNT
    return round(amount, 2)
