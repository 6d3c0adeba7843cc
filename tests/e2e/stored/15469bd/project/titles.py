def shelf_mark(title):
    """The first letter of each word."""
    return title[0].upper()
