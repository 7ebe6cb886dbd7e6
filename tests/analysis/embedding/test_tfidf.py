import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from sklearn.feature_extraction.text import TfidfVectorizer

from analysis.embedding import Embedding, Pretrained, Tfidf

TEXTS = st.lists(st.text("abcÉß护 \n", max_size=30).map("a{}".format), min_size=1, max_size=6)


def cases(*texts):
    return pd.DataFrame({"cv": texts})


@given(TEXTS, TEXTS)
def test_it_gives_the_cosines_of_scikit_learn(train, new):
    peer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True).fit(train)
    theirs = peer.transform(train + new)
    ours = Tfidf(column="cv").fit(cases(*train)).vectors(cases(*train, *new))
    assert (ours @ ours.T).toarray() == pytest.approx((theirs @ theirs.T).toarray(), abs=1e-4)


def test_it_knows_only_its_training_texts_and_survives_a_file():
    fitted = Tfidf(column="cv").fit(cases("a nurse", "a baker", None), most_terms=3)
    assert fitted.weights == (1, 1, 1)  # " a", "a " and " a ", which both texts hold
    read = TypeAdapter(Embedding).validate_json(fitted.model_dump_json())
    lengths = read.vectors(cases("A welder", "nurse", None, " ")).power(2).sum(axis=1)
    assert np.ravel(lengths) == pytest.approx([1, 0, 0, 0])


def test_a_new_case_must_bring_vectors_that_were_made_elsewhere():
    own = Pretrained(kind="given", column="cv", model="mine", revision="0", dimensions=2)
    with pytest.raises(ValueError, match="in a column named 'cv:mine'"):
        own.vectors(cases("a nurse"))
    assert own.vectors(pd.DataFrame({"cv:mine": [[1, 2], [3, 4]]})).tolist() == [[1, 2], [3, 4]]
    for faulty in ([[1, 2, 3], [4, 5, 6]], [[1, 2], None], [None, None]):
        with pytest.raises(ValueError, match="should hold 2 numbers for every case"):
            own.vectors(pd.DataFrame({"cv:mine": faulty}))
