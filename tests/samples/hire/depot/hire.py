from dataclasses import dataclass
from datetime import date


@dataclass
class Hire:
    """A tool that has come back. Amounts are in cents."""

    due: date
    returned: date
    daily_rate: int = 2000
    deposit: int = 20000
    value: int = 60000
    kind: str = "electric"  # or "hand", "petrol"
    condition: str = "good"  # or "worn", "broken"
    is_member: bool = False
    has_waiver: bool = False
    hired_at: str = "north"
    returned_at: str = "north"
    litres_missing: float = 0.0
