"""Each network really learns, on a few synthetic lines and at a tiny size."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_distances

torch = pytest.importorskip("torch")

from fragwi.errors import CaseError, ReadError  # noqa: E402
from fragwi.geometry.lines import Line  # noqa: E402
from fragwi.metrics.retrieval import mean_average_precision  # noqa: E402
from fragwi.synthetic import draw_line  # noqa: E402
from fragwi.vlac.characters import transcribe  # noqa: E402
from fragwi.vlac.networks import open_network  # noqa: E402
from fragwi.vlac.strips import cut_strip  # noqa: E402
from fragwi.vlac.training import attmask, features, loop, pairs, recipes, recognizer  # noqa: E402
from fragwi.vlac.training.augmentation import as_batch, crop  # noqa: E402
from fragwi.vlac.training.destination import checkpoint_of  # noqa: E402

RECOGNIZER = replace(
    recipes.RECOGNIZER_RECIPES["cpu"],
    width=32,
    depth=1,
    heads=1,
    stem=(8, 8, 16, 16),
    masked_share=0,
    steps=500,
    batch=2,
    learning_rate=1e-2,
)
PAIRS = replace(recipes.FEATURE_RECIPES["cpu"], dimensions=8, channels=(4, 8, 16, 16, 32))
ATTMASK = replace(
    recipes.FEATURE_RECIPES["paper"],
    width=32,
    depth=1,
    heads=1,
    head=(64, 32, 256),
    local_crops=2,
    momentum=0.97,
    steps=150,
    batch=6,
    learning_rate=2e-3,
)


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def line_of(text, writer=0, number=0):
    ys, xs = np.nonzero(draw_line(writer, number, text=text)[0] < 128)
    return Line.of_pixels(xs, ys)


def strips_of(texts):
    return [cut_strip(line_of(text), recipes.HEIGHT).pixels for text in texts]


def test_the_exported_recogniser_reads_words_that_it_never_saw(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(rng.permutation(list("oooolllggg"))) for _ in range(34)]
    texts, unseen = words[:24], words[24:]
    recognizer.train_recognizer(strips_of(texts), texts, tmp_path / "r.onnx", RECOGNIZER)
    network = open_network(tmp_path / "r.onnx")
    assert network.alphabet == ("", "g", "l", "o", " ")
    assert not set(unseen) & set(texts)
    assert sum(transcribe(network, line_of(text)) == text for text in unseen) >= 7
    assert network.run(line_of("log"))[0].shape == (recipes.TOKENS, 5)


def test_pairs_of_lines_teach_the_hands_of_writers_who_were_never_seen(tmp_path):
    pages = [[line_of(None, writer, number) for number in range(3)] for writer in range(20)]
    strips = [[cut_strip(line, recipes.HEIGHT).pixels for line in page] for page in pages]
    seen, recipe = strips[:12], replace(PAIRS, steps=120, batch=8)

    def means(read, chosen):
        return np.array([read(strip).mean(axis=0) for page in chosen for strip in page])

    def precision(read):
        vectors = means(read, strips[12:])
        distances = cosine_distances(vectors - vectors.mean(axis=0))
        return mean_average_precision(distances, np.repeat(range(8), 3))

    untrained = pairs.PairLesson(seen, recipe).whitened()
    before = precision(lambda strip: untrained(as_batch([strip], "cpu"))[0].detach().numpy())
    features.train_features(seen, tmp_path / "f.onnx", recipe)
    network = open_network(tmp_path / "f.onnx")
    assert precision(network.read) > before + 0.1
    assert network.read(np.zeros((64, 1000), np.uint8)).shape == (125, 8)
    variances = np.linalg.eigvalsh(np.cov(means(network.read, seen).T))
    assert 0.5 < np.median(variances) <= variances.max() < 1.01


def test_a_line_is_paired_with_another_of_its_page_if_there_is_one():
    (strip,) = strips_of(["log"])
    lesson = pairs.PairLesson([[strip] * 3, [strip], [strip] * 2], PAIRS)
    rows = np.tile(range(6), 20)
    found = set(zip(rows, lesson.partners(rows, np.random.default_rng(0)), strict=True))
    assert found == {*permutations(range(3), 2), (3, 3), (4, 5), (5, 4)}
    with pytest.raises(CaseError, match="at least two pages"):
        pairs.PairLesson([[strip] * 3], PAIRS)


def test_attmask_lowers_its_loss_and_matches_crops_without_collapsing(tmp_path):
    lines = [line_of(None, writer) for writer in range(6)]
    strips = [cut_strip(line, recipes.HEIGHT).pixels for line in lines]
    rng = np.random.default_rng(1)
    crops = [crop(strip, (0.4, 0.6), recipes.WIDTH, rng) for strip in strips for _ in range(8)]
    owners = np.repeat(range(6), 8)

    def matched(network):
        with torch.no_grad():
            tokens = network.tokens(as_batch(crops, "cpu"))[0][:, 0]
        nearest = torch.cdist(tokens, tokens).argsort()[:, 1:8].numpy()
        return (owners[nearest] == owners[:, None]).mean()

    lesson = attmask.AttMaskLesson(strips, ATTMASK)
    untrained = matched(lesson.teacher)
    losses = features.train_features([strips], tmp_path / "f.onnx", ATTMASK)
    loop.train(lesson, tmp_path / "f.onnx")
    assert matched(lesson.teacher) > untrained + 0.05
    assert np.mean(losses[-10:]) < 0.85 * np.mean(losses[:10])
    # A loss also falls if all lines get one class, or all tokens lie in one or two directions.
    tokens = lesson.teacher.tokens(as_batch(crops, "cpu"))[0]
    classes = (lesson.teacher.logits(tokens[:, 0]) - lesson.centres[0]).argmax(1)
    variances = np.linalg.eigvalsh(np.cov(tokens[:, 1:].flatten(0, 1).numpy().T))
    assert len(classes.unique()) >= 4
    assert variances.sum() ** 2 / (variances**2).sum() > 3

    strip = cut_strip(lines[0], recipes.HEIGHT, recipes.WIDTH)
    expected = lesson.teacher(as_batch([strip.pixels], "cpu"))[0].numpy()
    exported = open_network(tmp_path / "f.onnx").run(lines[0])[0]
    assert exported.shape == (recipes.TOKENS, ATTMASK.width)
    np.testing.assert_allclose(exported, expected, atol=1e-4)
    assert b"attmask.py" not in (tmp_path / "f.onnx").read_bytes()


def lessons(kind):
    texts = ["log", "gol", "ool"]
    if kind == "pairs":
        return pairs.PairLesson([strips_of(texts)] * 2, replace(PAIRS, steps=5, batch=2))
    if kind == "attmask":
        return attmask.AttMaskLesson(strips_of(texts), replace(ATTMASK, steps=5, batch=2))
    recipe = replace(RECOGNIZER, steps=5, sharpness=0.05, masked_share=0.4, masked_span=8)
    return recognizer.RecognizerLesson(strips_of(texts), texts, recipe)


@pytest.mark.parametrize("kind", ["recognizer", "attmask", "pairs"])
def test_a_resumed_run_equals_an_unbroken_one(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    unbroken, resumed, steps = lessons(kind), lessons(kind), []
    losses = loop.train(unbroken, tmp_path / "a.onnx")

    def interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        loop.train(lessons(kind), tmp_path / "b.onnx", interrupt)
    assert loop.train(resumed, tmp_path / "b.onnx", lambda *step: steps.append(step[1])) == losses
    assert steps == [4, 5]
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_a_foreign_or_damaged_checkpoint_is_refused_and_kept(tmp_path):
    output = tmp_path / "a.onnx"
    loop.train(lessons("attmask"), output)
    before = checkpoint_of(output).read_bytes()
    with pytest.raises(CaseError, match="other lines or settings"):
        loop.train(lessons("recognizer"), output)
    assert checkpoint_of(output).read_bytes() == before
    checkpoint_of(output).write_bytes(before[:100])
    with pytest.raises(ReadError, match="damaged"):
        loop.train(lessons("attmask"), output)


def test_the_papers_recipes_give_aligned_tokens_at_the_papers_sizes():
    with torch.device("meta"):
        lines = torch.ones(2, 1, 64, 512)
        reader = recognizer.LineRecognizer(recipes.RECOGNIZER_RECIPES["paper"], 80)
        vit = attmask.LineViT(recipes.FEATURE_RECIPES["paper"])
        assert (reader(lines).shape, vit(lines).shape) == ((2, 128, 80), (2, 128, 384))
    # ViT-small's blocks hold 21.3 million weights.
    assert round(sum(w.numel() for w in vit.encoder.parameters()) / 1e6, 1) == 21.3


def test_attmask_hides_the_most_attended_tokens_of_half_the_lines():
    attention = torch.tensor([[1, 9, 2, 8, 3, 0, 7, 4, 5, 6.0]] * 2)
    masked = attmask.most_attended(attention, 0.3)
    assert masked.nonzero().tolist() == [[0, 1], [0, 3], [0, 6]]


def test_the_command_skips_a_miscounted_page_and_overwrites_nothing(run_fragwi, case, tmp_path):
    page = next(iter(case.truth))
    (tmp_path / "lines.csv").write_text(f"path,text\n{page},one | two\n")
    done = run_fragwi("vlac", "train-recognizer", tmp_path / "lines.csv", tmp_path / "r.onnx")
    assert done.exit_code == 1
    assert "has 6 lines, its text 2" in done.stderr and "no text lines" in done.stderr

    (tmp_path / "lines.csv").write_text(f"path\n{page}\n")
    done = run_fragwi("vlac", "train-recognizer", tmp_path / "lines.csv", tmp_path / "r.onnx")
    assert done.exit_code == 1 and "has no transcript" in done.stderr

    done = run_fragwi("vlac", "train-features", page, tmp_path / "lines.csv")
    assert done.exit_code == 2 and "already exists" in done.stderr
    checkpoint_of(tmp_path / "lines.csv").touch()
    done = run_fragwi("vlac", "train-features", page, tmp_path / "lines.csv")
    assert done.exit_code == 2 and "is not a network by fragwi" in done.stderr
    assert (tmp_path / "lines.csv").read_text() == f"path\n{page}\n"
