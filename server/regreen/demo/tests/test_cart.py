import unittest

from shop.cart import total


class TotalTest(unittest.TestCase):
    def test_empty_cart(self):
        self.assertEqual(total([]), 0)

    def test_nine_items_pay_in_full(self):
        self.assertEqual(total([5] * 9), 45)

    def test_ten_items_get_the_discount(self):
        self.assertEqual(total([5] * 10), 45)

    def test_twenty_items_get_the_discount(self):
        self.assertEqual(total([2.5] * 20), 45)

    def test_negative_price_is_refused(self):
        with self.assertRaises(ValueError):
            total([-1])
