"""Log wine prices, judged by the worst mean relative error over four price bands."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.moew_tasks.dividing import divide
from moew import Split
from moew.objectives import NegWorstRelativeError

OBJECTIVE = NegWorstRelativeError([17, 25, 42], log=True)
WORDS = (
    "acid,angular,austere,barnyard,bright,butter,cassis,charcoal,cigar,complex,cream,crisp,dense,"
    "earth,elegant,flabby,flamboyant,fleshy,food friendly,grip,hint of,intellectual,jam,juicy,"
    "laser,lees,mineral,oak,opulent,refined,silk,steel,structure,tannin,tight,toast,unctuous,"
    "unoaked,velvet"
)


def load(path: Path) -> Split:
    """Read Kaggle's wine reviews, or a table that already has a 0/1 column for each word."""
    table = pd.read_csv(path).dropna(subset=["price", "points"])
    flags = [
        table[word] if word in table else table["description"].str.contains(word, case=False)
        for word in WORDS.split(",")
    ]
    return Split(np.column_stack([table["points"], *flags]), np.log(table["price"].to_numpy()))


def split(data: Split, seed: int) -> tuple[Split, Split, Split]:
    """In the paper's proportions, 85 : 12 : 24."""
    validation, test = len(data) * 12 // 121, len(data) * 24 // 121
    return divide(data, (len(data) - validation - test, validation, test), seed)
