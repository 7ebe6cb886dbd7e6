"""Made-up loan applications, so that the loans template runs with no file of one's own."""

import math
from random import Random

from survey.rules.columns import CaseValues, Column

LOANS_CREDIT = "Made up by Likewise from a fixed seed. No application describes a real person."
LOANS_COLUMNS = (
    Column(name="gender", type="category", label="Gender", protected=True),
    Column(name="age", type="number", label="Age", unit="years", protected=True),
    Column(name="income", type="number", label="Income", unit="£1,000 a year"),
    Column(name="amount", type="number", label="Amount asked for", unit="£1,000"),
    Column(name="years_employed", type="number", label="Time in current job", unit="years"),
    Column(name="missed_payments", type="number", label="Missed payments"),
    Column(name="housing", type="category", label="Housing"),
    Column(name="purpose", type="category", label="Purpose"),
    Column(name="risk_score", type="number", label="Made-up risk score", role="score"),
    Column(name="defaulted", type="number", label="Defaulted", role="outcome"),
)
SIZE = 400


def made_up_loans() -> dict[str, CaseValues]:
    random = Random(0)
    return {f"made-up-{number}": _application(random) for number in range(1, SIZE + 1)}


def _application(random: Random) -> CaseValues:
    # Only `random()` is promised to give the same numbers in every version of Python.
    def between(low: int, high: int, skew: float = 1) -> int:
        return low + int(random.random() ** skew * (high - low + 1))

    age = between(21, 66)
    income, amount = between(16, 85, skew=1.7), between(2, 25, skew=1.5)
    years, missed = between(0, min(age - 20, 20), skew=1.8), between(0, 5, skew=3)
    housing = ("rents", "mortgage", "owns")[between(0, 2, skew=1.5)]
    log_odds = -1.7 + 3.5 * amount / income + 0.55 * missed - 0.12 * years
    risk = 1 / (1 + math.exp(-log_odds + 0.6 * (housing == "owns")))
    return {
        "gender": ("female", "male")[between(0, 1)],
        "age": age,
        "income": income,
        "amount": amount,
        "years_employed": years,
        "missed_payments": missed,
        "housing": housing,
        "purpose": ("car", "home", "education", "business", "debts")[between(0, 4)],
        "risk_score": min(max(round(10 * risk) + between(-1, 2), 1), 10),
        "defaulted": int(random.random() < risk),
    }
