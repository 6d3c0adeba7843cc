def share(cents: int, percent: int) -> int:
    """That part of an amount, to the nearest cent; a half goes up."""
    return (cents * percent + 50) // 100
