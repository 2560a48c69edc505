import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import fragwi
from fragwi import Gallery
from fragwi.encoding.vlad import unit
from fragwi.errors import CaseError
from fragwi.gallery import grouping
from fragwi.gallery.labelling import label
from fragwi.reporting.group_map import map_places


def test_components_keep_the_centred_similarities(enrolled):
    gallery = Gallery.open(enrolled)
    components = grouping.principal_components(gallery.model, gallery.encodings)
    centred = gallery.encodings.vectors - gallery.encodings.vectors.mean(axis=0)
    assert components @ components.T == pytest.approx(centred @ centred.T, abs=1e-4)


def test_synthetic_hands_are_grouped_and_affinities_are_mean_similarities(gallery):
    found = gallery.cluster()
    assert adjusted_rand_score(gallery.encodings.writers, found.groups) == 1
    assert found.affinities[0] == pytest.approx(found.vectors[0] @ found.vectors[1], abs=1e-5)


def test_one_writer_is_one_group_and_so_is_one_page(gallery, case):
    own = case.known / gallery.writers[0]
    assert Gallery.from_pages(own).cluster().groups.tolist() == [1, 1]
    assert Gallery.from_pages(next(own.iterdir())).cluster().groups.tolist() == [1]


def test_without_labels_they_serve_for_the_score_alone(enrolled, folder, tmp_path, run_fragwi):
    unlabelled, picture = tmp_path / "unlabelled.fragwi", tmp_path / "map.png"
    fragwi.enroll(unlabelled, folder, labels=False, model=enrolled)
    told = json.loads(run_fragwi("cluster", enrolled, "--no-labels", "--format", "json").stdout)
    untold = json.loads(
        run_fragwi("cluster", unlabelled, "--format", "json", "--plot", picture).stdout
    )
    groups, writers = ([page[key] for page in told["pages"]] for key in ("group", "writer"))
    assert [page | {"writer": None} for page in told["pages"]] == untold["pages"]
    assert told["adjusted_rand_index"] == pytest.approx(adjusted_rand_score(writers, groups))
    assert untold["adjusted_rand_index"] is None
    assert list(np.bincount(groups)[1:]) == sorted(np.bincount(groups)[1:], reverse=True)
    places = [(page["group"], page["path"]) for page in told["pages"]]
    assert places == sorted(places)
    with Image.open(picture) as image:
        assert image.size == (1440, 1440)


def test_grouping_again_keeps_corrections_and_attaches_other_pages(gallery, tmp_path, run_fragwi):
    gallery.save(path := tmp_path / "g.fragwi")
    # The pages come in pairs by one hand. The user splits the first, and joins the next two.
    names = ["Ann", "Bo", "Cy", None, "Cy", None, None, None]
    label(path, dict(zip(gallery.records, names, strict=True)))
    found = Gallery.open(path).cluster()
    assert found.groups.tolist() == [3, 4, 1, 1, 1, 1, 2, 2]
    assert found.writers == ("Cy", None, "Ann", "Bo")
    assert found.adjusted_rand_index == pytest.approx(adjusted_rand_score([*"ABCC"], [0, 0, 1, 2]))
    result = run_fragwi("cluster", path, "--format", "csv")
    assert "Labels kept: 3. Other pages in their groups: 2." in result.stderr
    (manifest := tmp_path / "groups.csv").write_bytes(
        result.stdout_bytes.replace(b",writer,", b",was,").replace(b"group_writer", b"writer")
    )
    assert [change.writer for change in label(path, manifest).changes] == ["Cy", "Cy"]


def test_subfolders_that_hold_every_page_may_be_boxes(gallery):
    boxed = replace(gallery, encodings=replace(gallery.encodings, writers=("a", "b") * 4))
    assert boxed.cluster().groups.tolist() == [1, 1, 2, 2, 3, 3, 4, 4]
    assert boxed.cluster(keep_labels=True).groups.tolist() == [1, 2] * 4


def test_two_pages_are_too_few_for_a_model_without_a_population(folder, small):
    with pytest.raises(CaseError, match="at least 3 pages, not 2"):
        Gallery.from_pages(folder / "writer-000", **small).cluster()


@pytest.mark.parametrize("hands", [2, 15])
def test_on_the_map_a_page_lies_next_to_its_own_hand(hands):
    random, writers = np.random.default_rng(0), np.arange(4 * hands) // 4
    vectors = random.standard_normal((hands, 50))[writers]
    places = map_places(unit(vectors + 0.4 * random.standard_normal(vectors.shape)))
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert (writers[nearest] == writers).mean() > 0.9
