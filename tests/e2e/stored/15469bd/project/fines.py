def fine(days_late):
    if days_late >= 3:
        return days_late * 20
    return 0
