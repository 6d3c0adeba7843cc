def capacity(rows, width):
    return rows - width
