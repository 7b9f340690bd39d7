from dataclasses import dataclass
from datetime import date


@dataclass
class Invoice:
    number: int
    customer: str
    cents: int
    due: date
    paid: bool = False

    @property
    def amount(self):
        return f"{self.cents / 100:.2f} EUR"
