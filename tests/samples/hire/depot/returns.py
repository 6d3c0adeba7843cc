from depot.hire import Hire


def settle(hire: Hire) -> dict:
    days = max((hire.returned - hire.due).days, 0)
    charges = days * hire.daily_rate
    status = "late" if days else "on_time"
    return {"status": status, "charges": charges, "refund": hire.deposit - charges, "owed": 0, "note": "Thank you."}
