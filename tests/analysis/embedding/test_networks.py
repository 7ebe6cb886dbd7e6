"""With real pretrained models."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from analysis.embedding import ModelUnavailable, Pretrained
from analysis.embedding.pretrained import load_network
from analysis.jobs.embedding import sample_with_vectors
from tests.support.pictures import import_pictures, saved
from tests.support.texts import cv_study, cvs

pytestmark = pytest.mark.slow

NURSING = "She cared for patients on a hospital ward, and gave them their medicines. "
WELDING = "He welded steel pipes in a shipyard, and repaired the cranes. "


@pytest.fixture(scope="module")
def network(text_model):
    return load_network("text", text_model)


def test_a_short_text_gets_the_librarys_own_vector(network):
    texts = [NURSING, WELDING * 3, "?"]
    assert network.embed(texts) == pytest.approx(network.model.encode(texts), abs=1e-5)


def test_the_end_of_a_long_text_counts_as_its_start_does(network):
    ends = NURSING * 30 + WELDING * 90, WELDING * 90 + NURSING * 30, NURSING * 90
    nursing_first, welding_first, nursing = network.embed(ends)
    assert nursing_first @ welding_first > 0.9 > 0.7 > nursing_first @ nursing
    cut_short = network.model.encode([ends[0], ends[2]])
    assert cut_short[0] == pytest.approx(cut_short[1], abs=1e-5)


@pytest.mark.parametrize("text", [NURSING * 200, "护士" * 900, "a-" * 2_000 + "\n" * 900])
def test_the_pieces_fit_the_model_and_leave_nothing_out(network, text):
    pieces = [piece for _, piece, _ in network.pieces([text])]
    assert sorted("".join(pieces)) == sorted(text)
    assert max(len(network.model.tokenizer(one)["input_ids"]) for one in pieces) <= 256


def test_a_new_text_is_embedded_as_the_stored_ones_were(owner, network):
    case_set = cv_study(owner, cvs(12)).case_set
    cases, embeddings = sample_with_vectors(case_set, case_set.columns[:1], ["c001", "c002"])
    recipe = Pretrained.model_validate_json(embeddings["cv"][0].model_dump_json())
    assert len(recipe.revision) == 40
    new = recipe.vectors(pd.DataFrame({"cv": [*cases["cv"], None]}))
    assert new == pytest.approx(np.vstack([recipe.vectors(cases), np.zeros(384)]), abs=1e-5)


def test_a_folder_is_known_by_its_files(network, tmp_path):
    network.model.save(folder := str(tmp_path), create_model_card=False)
    local = load_network("text", folder)
    assert local.embed([NURSING]) == pytest.approx(network.embed([NURSING]), abs=1e-5)
    (tmp_path / "model.safetensors").write_bytes(b"another")
    load_network.cache_clear()
    with pytest.raises(ModelUnavailable, match="no longer holds the model"):
        load_network("text", folder, local.revision)
    with pytest.raises(ModelUnavailable, match="does not hold a model that can be loaded"):
        load_network("text", folder)
    with pytest.raises(ModelUnavailable, match="There is no folder"):
        load_network("text", str(tmp_path / "absent"))


def test_a_model_that_cannot_be_fetched_says_how_to_get_it(text_model, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailable, match="`hf download made-up/absent`"):
        load_network("text", "made-up/absent")
    with pytest.raises(ModelUnavailable, match=f"--revision {'0' * 40}`"):
        load_network("text", text_model, "0" * 40)


def test_pictures_are_embedded_whole_and_upright(owner, picture_model, tmp_path):
    stripes = np.zeros((120, 480, 3), np.uint8)
    stripes[::8] = stripes[1::8] = 255
    edged = stripes.copy()
    edged[:, :120] = (200, 30, 30)  # which a square cut from the middle would miss
    files = {"a.png": saved(Image.fromarray(stripes)), "b.png": saved(Image.fromarray(edged))}
    case_set, _ = import_pictures(owner, files)
    keys = list(case_set.cases.order_by("pk").values_list("key", flat=True))
    cases, embeddings = sample_with_vectors(case_set, case_set.columns, keys)
    ((recipe,),) = embeddings.values()
    plain, with_edge = recipe.vectors(cases)

    (turned := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(edged)).save(tmp_path / "phone.jpg", exif=turned, quality=95)
    (again,) = recipe.vectors(pd.DataFrame({recipe.column: [tmp_path / "phone.jpg"]}))
    assert recipe.model == picture_model
    assert again @ with_edge > 0.97 > plain @ with_edge
