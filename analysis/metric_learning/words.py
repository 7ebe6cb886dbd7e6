"""The words that go with each end of an axis on which texts lie."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

FEWEST_TEXTS = 3
LEAST_Z = 3.0
# Chinese and Japanese have no spaces, so a character stands for a word. Any other word ends at a
# space, a digit or punctuation, since \w would cut Indic words at their vowel signs.
_CHARACTERS = r"\u3040-\u30ff\u4e00-\u9fff"
_LETTER = rf"[^\s!-@\[-`{{-¿،؟।\u2000-\u206f\u3000-\u303f\uff00-\uff20{_CHARACTERS}]"
WORD = rf"[{_CHARACTERS}]|{_LETTER}+(?:['’]{_LETTER}+)?"


def word_correlations(texts: Sequence[str], places: np.ndarray) -> pd.Series:
    """For each word, how holding it correlates with a text's place, from lowest to highest.

    Words that are rare, or that go with neither end, are left out.
    """
    counter = CountVectorizer(token_pattern=WORD, binary=True)
    if not any(map(counter.build_analyzer(), texts)) or not np.ptp(places):
        return pd.Series(dtype=float)
    holds = counter.fit_transform(texts)
    holders = np.asarray(holds.sum(axis=0)).ravel()
    spreads = np.sqrt(holders * (len(texts) - holders)).clip(1) * places.std()
    found = pd.Series(holds.T @ (places - places.mean()) / spreads, counter.get_feature_names_out())
    is_telling = (holders >= FEWEST_TEXTS) & (found.abs() * np.sqrt(len(texts)) >= LEAST_Z)
    return found[is_telling].sort_values(kind="stable")
