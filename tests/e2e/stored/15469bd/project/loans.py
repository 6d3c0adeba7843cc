def may_borrow(books_out):
    return books_out <= 5
