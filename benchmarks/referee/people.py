"""Made-up defendants, and panels who judge them."""

import numpy as np
import pandas as pd

from survey.rules.columns import Column

COLUMNS = (
    Column(name="sex", type="category", label="Sex", protected=True),
    Column(name="age", type="number", label="Age", unit="years"),
    Column(name="race", type="category", label="Race", protected=True),
    Column(name="juvenile", type="number", label="Juvenile offences"),
    Column(name="priors", type="number", label="Prior offences"),
    Column(name="degree", type="category", label="Charge degree"),
)


def defendants(random: np.random.Generator, count: int) -> pd.DataFrame:
    """Race goes with age, priors and the charge about as closely as in the COMPAS data."""
    is_black, is_male = random.random(count) < 0.55, random.random(count) < 0.8
    expected_priors = (2 + 2.2 * is_black) * (0.65 + 0.45 * is_male)
    priors = random.poisson(random.gamma(0.65, expected_priors / 0.65)).clip(max=38)
    return pd.DataFrame(
        {
            "sex": np.where(is_male, "Male", "Female"),
            "age": (18 + random.gamma(2, 9.5 - 2.3 * is_black)).round().clip(max=80),
            "race": np.where(is_black, "Black", "White"),
            "juvenile": random.poisson(0.05 + 0.035 * priors),
            "priors": priors,
            "degree": np.where(random.random(count) < 0.6 + 0.09 * is_black, "Felony", "Minor"),
        }
    )


def panel(random: np.random.Generator, cases: pd.DataFrame, people: int, each: int) -> pd.DataFrame:
    """A row for each judgment to be made: `participant`, `case`, and the case's columns."""
    drawn = np.concatenate([random.choice(cases.index, each, replace=False) for _ in range(people)])
    seen = cases.loc[drawn].reset_index(drop=True)
    return seen.assign(participant=np.repeat(np.arange(people), each), case=drawn)


def by_person(random: np.random.Generator, seen: pd.DataFrame, sd: float) -> np.ndarray:
    """For each judgment, a normal value that is its participant's own."""
    return random.normal(0, sd, seen["participant"].max() + 1)[seen["participant"]]


def noise(random: np.random.Generator, seen: pd.DataFrame) -> np.ndarray:
    """Of the person, the case and the moment, each about as large as in the published study."""
    of_case = random.normal(0, 0.2, seen["case"].max() + 1)[seen["case"]]
    return by_person(random, seen, 0.35) + of_case + random.normal(0, 0.6, len(seen))


def on_scale(felt: np.ndarray | pd.Series) -> np.ndarray:
    return np.clip(np.round(np.asarray(felt)), 1, 5)
