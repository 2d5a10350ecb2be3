import bz2
import copy
import gzip
import lzma
import math
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

import wsibench
from tests.helpers import write_file
from tests.plugins.helpers import estimate_model, write_arpa_file
from wsibench import Corpus, InputError
from wsibench.toolkit import l2_normalize
from wsibench_aiku import counting, models, scode, tables

kenlm = pytest.importorskip("kenlm")


def generate_sentences(seed=0, count=400, vocabulary_size=30):
    rng = np.random.default_rng(seed)
    return [" ".join(f"w{n % vocabulary_size}" for n in rng.zipf(1.4, rng.integers(1, 9))) for _ in range(count)]


def load_full_kenlm_model(model):
    return kenlm.Model(str(model.path if isinstance(model, models.ArpaModel) else write_arpa_file(copy.copy(model))))


@pytest.fixture(params=["one part", "many parts"])
def shard_mode(request, monkeypatch, empty_cache):
    if request.param == "many parts":
        for module in (counting, tables):
            monkeypatch.setattr(module, "part_bytes", lambda: 150_000)


def read_arpa_entries(path):
    rows = (line.split("\t") for line in Path(path).read_text().splitlines())
    return {tuple(row[1].split()): (float(row[0]), float([*row, 0][2])) for row in rows if len(row) > 1}


def compute_reference_kneser_ney(lines, order):
    padded_sentences = [["<s>", *line.split(), "</s>"] for line in lines]
    raw_counts = Counter(
        tuple(s[i : i + n]) for s in padded_sentences for n in range(1, order + 1) for i in range(len(s) - n + 1)
    )
    continuation_counts = Counter(gram[1:] for gram in raw_counts)
    counts = {
        g: n if len(g) == order or g[0] == "<s>" else continuation_counts[g]
        for g, n in raw_counts.items()
        if g != ("<s>",)
    }
    probability = {(): 1 / (sum(len(gram) == 1 for gram in counts) + 1)}
    for n in range(1, order + 1):
        order_counts = {gram: count for gram, count in counts.items() if len(gram) == n}
        count_of_counts, context_totals, backoff_mass = (
            Counter(order_counts.values()),
            defaultdict(int),
            defaultdict(float),
        )
        discount = [
            k
            - (k + 1)
            * count_of_counts[1]
            / (count_of_counts[1] + 2 * count_of_counts[2])
            * count_of_counts[k + 1]
            / count_of_counts[k]
            for k in (1, 2, 3)
        ]
        for gram, count in order_counts.items():
            context_totals[gram[:-1]] += count
            backoff_mass[gram[:-1]] += discount[min(count, 3) - 1]
        for gram, count in order_counts.items():
            discounted_count = count - discount[min(count, 3) - 1]
            probability[gram] = (discounted_count + backoff_mass[gram[:-1]] * probability[gram[1:]]) / context_totals[
                gram[:-1]
            ]
    return {gram: math.log10(p) for gram, p in probability.items() if gram}


@pytest.mark.slow
@pytest.mark.parametrize("order", [2, 3, 4])
def test_kneser_ney_matches_reference_implementation(order, shard_mode):
    lines = generate_sentences(count=3000, vocabulary_size=900)
    model, expected = estimate_model(lines, order), compute_reference_kneser_ney(lines, order)
    assert not model.notes
    actual = read_arpa_entries(write_arpa_file(model))
    assert {gram: actual[gram][0] for gram in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.skipif(not shutil.which("lmplz"), reason="needs KenLM's lmplz on the PATH")
@pytest.mark.parametrize("prune", [(0,), (0, 0, 1), (0, 1, 2)])
def test_kneser_ney_matches_lmplz(prune, shard_mode):
    lines = generate_sentences(count=20_000, vocabulary_size=3000)
    options = ["-o", "4", "-S", "100M", "--prune", *map(str, prune), "--arpa", "theirs"]
    subprocess.run(["lmplz", *options], input="\n".join([*lines, ""]).encode(), check=True, capture_output=True)
    actual, expected = read_arpa_entries(write_arpa_file(estimate_model(lines, 4, prune))), read_arpa_entries("theirs")
    assert actual.keys() == expected.keys()
    assert np.abs(np.array([actual[gram] for gram in expected]) - list(expected.values())).max() < 1e-4


@pytest.mark.parametrize(
    ("lines", "prune", "falls_back"),
    [
        (generate_sentences(count=3000, vocabulary_size=900), (0, 0, 1), False),
        (["a b", "b c a", "c", "a a"], (0,), True),
        (generate_sentences(count=50) * 2, (0, 0, 1), True),
        (["a <s> b </s> <unk> <rare>", "<s> <s>"], (0,), True),
    ],
)
def test_model_probabilities_sum_to_one(lines, prune, falls_back):
    model = estimate_model(lines, prune=prune)
    assert any("fallback" in note for note in model.notes) == falls_back
    assert len(model.words) == 3 + len({token for line in lines for token in line.split()})
    kenlm_model = load_full_kenlm_model(model)
    for history in [
        "",
        *(" ".join(map(models.escape_special_token, line.split()[:3])) for line in lines[:4]),
        "unseen",
    ]:
        log_probabilities = (
            list(kenlm_model.full_scores(f"{history} {w}", eos=False))[-1][0] for w in model.words if w != "<s>"
        )
        assert sum(10**score for score in log_probabilities) == pytest.approx(1, abs=1e-4)


def assert_search_matches_kenlm(model, width, top_k):
    rng, kenlm_model = np.random.default_rng(1), load_full_kenlm_model(model)
    candidates = [word for word in model.words if word not in models.SPECIAL_TOKENS]
    for line in generate_sentences(0, 25) + generate_sentences(5, 15):
        tokens = ["<s>", *("zzz" if rng.random() < 0.1 else token for token in line.split()), "</s>"]
        target_index = rng.integers(1, len(tokens) - 1)
        left, right = (
            tokens[max(target_index - width, 0) : target_index],
            tokens[target_index + 1 : target_index + 1 + width],
        )
        word_ids = [model.word_to_id.get(token, model.word_to_id["<unk>"]) for token in left + right]
        window = np.array([[-1] * (width - len(left)) + word_ids + [-1] * (width - len(right))], np.int32)
        has_bos = left[0] == "<s>"
        reference_scores = {
            word: sum(
                s for s, _, _ in kenlm_model.full_scores(" ".join([*left[has_bos:], word, *right]), has_bos, False)
            )
            for word in candidates
        }
        (substitute_ids,), (scores,) = model.find_substitutes(window, top_k)
        expected = np.array([reference_scores[model.words[n]] for n in substitute_ids])
        assert len(set(substitute_ids)) == min(top_k, len(candidates))
        assert expected == pytest.approx(sorted(reference_scores.values(), reverse=True)[:top_k], abs=1e-4)
        assert scores - scores[0] == pytest.approx(expected - expected[0], abs=1e-4)
        assert model.find_verified_substitutes(window, top_k)[1][0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("prune", [(0,), (0, 1)])
@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_find_substitutes_top_100_matches_exhaustive_kenlm_search(order, prune):
    assert_search_matches_kenlm(
        estimate_model(generate_sentences() + generate_sentences(1, 3000, 400), order, prune), order - 1, 100
    )


@pytest.mark.parametrize("width", [1, 2, 5])
def test_find_substitutes_with_other_window_widths_matches_kenlm(width):
    model = estimate_model(generate_sentences(vocabulary_size=3000, count=4000), 4)
    model.open(width)
    assert_search_matches_kenlm(model, width, 7)


@pytest.mark.slow
def test_find_substitutes_with_shards_and_batched_windows_is_exact(shard_mode):
    model = estimate_model(generate_sentences(vocabulary_size=3000, count=4000), 4, (0, 0, 1))
    assert_search_matches_kenlm(model, 3, 20)
    # The windows of one call share their n-gram runs, and no state may leak from one window to the next.
    windows = np.random.default_rng(0).integers(3, 9, (300, 6), np.int32)
    batched_results = model.find_substitutes(windows, 20)
    single_results = zip(*(model.find_substitutes(window[None], 20) for window in windows), strict=True)
    assert all(
        np.array_equal(np.vstack(single_arrays), batched_array)
        for single_arrays, batched_array in zip(single_results, batched_results, strict=True)
    )


def test_find_substitutes_with_word_ids_above_16_bits_returns_expected_word():
    model = estimate_model([f"a w{n} b{n % 3}" for n in range(70_000)] + ["c w69999 d"] * 3, 3)
    assert model.encode(["w69998"])[0] > 2**16
    for left, right, expected in (("<s> c", "d </s>", "w69999"), ("a w69997", "</s>", "b1")):
        window = [*(model.word_to_id[token] for token in f"{left} {right}".split()), -1][:4]
        substitute_ids, _ = model.find_verified_substitutes(np.array([window], np.int32), 5)
        assert model.words[substitute_ids[0, 0]] == expected


def test_ngram_counter_with_many_sentence_starts_respects_shard_size(monkeypatch, empty_cache):
    monkeypatch.setattr(counting, "part_bytes", lambda: 150_000)
    original_count, fill_ratios = counting.NgramCounter._count, []

    def count_and_record(counter, rows, array_store):
        fill_ratios.append(len(rows) / counter.rows_per_shard)
        original_count(counter, rows, array_store)

    monkeypatch.setattr(counting.NgramCounter, "_count", count_and_record)
    estimate_model([f"w{n % 100} w{n % 77}" for n in range(10_000)])
    assert max(fill_ratios) <= 1


@pytest.mark.slow
@pytest.mark.parametrize("step", ["_count", "_write_bigram_counts", "write"])
def test_estimate_model_after_interrupt_resumes_from_completed_shards(step, monkeypatch, empty_cache):
    monkeypatch.setattr(counting, "part_bytes", lambda: 150_000)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    step_class, lines, calls = (
        tables._Builder if step == "write" else counting.NgramCounter,
        generate_sentences(count=3000),
        [],
    )
    original_step = getattr(step_class, step)

    def run_or_interrupt(*arguments):
        calls.append(step)
        if len(calls) == interrupt_call_number:
            raise KeyboardInterrupt
        original_step(*arguments)

    monkeypatch.setattr(step_class, step, run_or_interrupt)
    interrupt_call_number = 3
    with pytest.raises(KeyboardInterrupt):
        estimate_model(lines)
    resumed_arpa, total_call_count = write_arpa_file(estimate_model(lines)).read_text(), len(calls)
    assert not list(empty_cache.glob("*/*.parts"))

    shutil.rmtree(empty_cache)
    interrupt_call_number, calls[:] = None, []
    assert write_arpa_file(estimate_model(lines)).read_text() == resumed_arpa
    assert total_call_count == len(calls) + 1


def remove_arpa_lines(text, pattern):
    """Return the ARPA `text` without the lines that match `pattern`, with updated n-gram counts in the header."""
    lines = [line for line in text.splitlines() if not re.search(pattern, line)]
    ngram_counts = Counter(len(line.split("\t")[1].split()) for line in lines if "\t" in line)
    return re.sub(r"ngram (\d)=\d+", lambda m: f"ngram {m[1]}={ngram_counts[int(m[1])]}", "\n".join([*lines, ""]))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: write_file("m.arpa", remove_arpa_lines(text, "<unk>")),
        lambda text: write_file("m.arpa", re.sub(r"\t-(\d\.\d+)$", r"\t\1", text, flags=re.MULTILINE)),
        lambda text: write_file(
            "m.arpa", re.sub(r"^-\d\.\d+", lambda m: f"{float(m[0]):.6e}", text, flags=re.MULTILINE)
        ),
        lambda text: write_file("m.arpa", remove_arpa_lines(text, r"\tw[12] </s>$")),
        lambda text: write_file("m.arpa.gz", gzip.compress(text.encode())),
    ],
    ids=["no unk", "positive back-offs", "exponents", "missing suffixes", "gzipped"],
)
def test_load_model_file_with_arpa_variants_matches_kenlm(saved):
    model = models.load_model_file(saved(write_arpa_file(estimate_model(generate_sentences(), 3)).read_text()), None, 0)
    model.open(2)
    assert_search_matches_kenlm(model, 2, 10)


SPHINX_PREAMBLE = (
    "A model.\nBeginning of data mark: \\data\\\nngram 1=nr\n\n\\1-grams:\np_1 wd_1\nend mark: \\end\\\n\n"
)
LAYOUTS = {
    "preamble": lambda text: SPHINX_PREAMBLE + text,
    "text after the end": lambda text: text + "Made on Monday.",
    "spaces": lambda text: text.replace("\t", " "),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded": lambda text: text.replace("\t", "  \t").replace("\n", " \n  ").replace("=", " =   "),
    "no blank lines": lambda text: text.replace("\n\n", "\n").strip(),
    "more blank lines": lambda text: text.replace("\n", "\n\n"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "back-offs in the highest order": lambda text: re.sub(r"(\t\S+ \S+ \S+)\n", r"\1\t-0.5\n", text),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("name", ["m.lm", "m.arpa.gz"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_load_model_file_with_other_toolkit_layouts_gives_same_model(layout, name, empty_cache):
    text = write_arpa_file(estimate_model([*generate_sentences(), "voilà Å"], 3)).read_text(encoding="utf-8")
    path = write_file(name, LAYOUTS[layout](text))
    assert path.read_bytes() != text.encode()
    model = models.load_model_file(path, None, 0)
    assert model.path.read_text(encoding="utf-8") == text


def extend_to_order_seven(text):
    counts = "".join(f"ngram {n}=0\n" for n in range(4, 8))
    headings = "".join(f"\\{n}-grams:\n" for n in range(4, 8))
    return text.replace("\\1-grams", counts + "\\1-grams").replace("\\end", headings + "\\end")


UNIGRAM_ARPA = "\\data\\\nngram 1=3\n\n\\1-grams:\n-1\t<s>\n-1\t</s>\n-1\ta\n\n\\end\\\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("corruption", "cause"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: UNIGRAM_ARPA, "bigram"),
        (extend_to_order_seven, "order"),
        (lambda text: gzip.compress(text.encode())[:500], "cannot be read"),
        (lambda text: text.replace(".", ","), "line 7 should contain a log probability"),
        (lambda text: text.replace("ngram 2=", "ngram 2=1"), "its header says"),
        (lambda text: "iARPA\n" + text, "compile-lm"),
        (lambda text: text.encode("utf-16"), "UTF-8"),
        (lambda text: "Some text.", "not an ARPA file"),
        (lambda text: remove_arpa_lines(text, "</s>"), "</s>"),
    ],
)
def test_aiku_with_invalid_arpa_file_reports_cause(cli, corruption, cause):
    path = write_file("bad.arpa", corruption(write_arpa_file(estimate_model(generate_sentences(), 3)).read_text()))
    stderr = cli("inducer=aiku", f"inducer.model={path}", status=2).err
    assert "bad.arpa" in stderr and cause in stderr


@pytest.mark.slow
def test_encode_with_cased_model_matches_vocabulary_case():
    corpus = Corpus.from_texts(["In Paris NATO met the Queen ."])
    model = models.CorpusModel(corpus, 2, [0], 1, 1, True)
    model.open(1)
    assert [model.words[n] for n in model.encode(["paris", "nato", "The", "x"])] == ["Paris", "NATO", "the", "<unk>"]
    notes = wsibench.run(wsibench.load_inducer("aiku", model=write_arpa_file(model), enrich=0, k=2)).notes
    assert any("tokens are unknown to the model" in note for note in notes)


@pytest.mark.skipif(not shutil.which("build_binary"), reason="needs KenLM's build_binary on the PATH")
def test_aiku_with_binary_model_finds_senses():
    model = models.CorpusModel(wsibench.load_corpus("demo"), 4, [0, 0, 1], 5, 1, False)
    subprocess.run(["build_binary", write_arpa_file(model), "m.bin"], check=True, capture_output=True)
    run = wsibench.run(wsibench.load_inducer("aiku", model="m.bin", enrich=50, candidates=500))
    assert run.metrics["accuracy"] > 0.7
    assert any("500 most frequent" in note for note in run.notes)


def test_binary_model_counts_case_variants_as_one_candidate():
    corpus = Corpus.from_texts(["the the The THE river river River bank bank shore"])
    # KenLM reads an ARPA file through the same calls as a binary.
    model = models.BinaryModel(write_arpa_file(models.CorpusModel(corpus, 2, [0], 1, 1, True)), corpus, 3)
    model.open(1)
    (substitute_ids,), _ = model.find_substitutes(np.array([model.encode(["the", "bank"])]), 100)
    assert {model.words[n] for n in substitute_ids} == {"the", "The", "THE", "river", "River", "bank"}


def test_aiku_on_score_mismatch_with_kenlm_raises(monkeypatch, empty_cache):
    original_search = models.search_substitutes
    monkeypatch.setattr(
        models, "search_substitutes", lambda *arguments: ((result := original_search(*arguments))[0], result[1] * 1.01)
    )
    with pytest.raises(RuntimeError, match="disagree"):
        wsibench.run("aiku")


def test_aiku_with_order_out_of_range_raises():
    with pytest.raises(InputError, match="between 2 and 6"):
        wsibench.load_inducer("aiku", order=7)


def test_draw_substitutes_matches_probabilities():
    samples = scode.draw_substitutes(np.array([[7, 3, 9]]), np.array([[0.6, 0.4, 0]]), 20_000, np.random.default_rng(0))
    assert {n: c / 20_000 for n, c in Counter(samples[0].tolist()).items()} == pytest.approx({7: 0.6, 3: 0.4}, abs=0.02)


def test_scode_update_matches_maron_formula():
    u, v, z = l2_normalize(np.random.default_rng(0).normal(size=(3, 32))).astype(np.float32)
    expected = u + 0.2 * ((v - u) + np.exp(-((u - z) ** 2).sum()) / 0.166 * (u - z))
    updated_vectors, (zero, one) = u[None].copy(), np.array([[0], [1]], np.uint32)
    step_sizes, repulsions = np.float32([[0.2], [0]])
    distance = scode._update_vectors(
        updated_vectors, np.array([v, z]), zero, zero, one, step_sizes, repulsions, np.float32(0.166), (0,) * 32
    )
    assert updated_vectors[0] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)
    assert distance == pytest.approx(((u - v) ** 2).sum(), abs=1e-5)


def test_approximate_exp_matches_numpy():
    values = np.linspace(-4, 0, 50, dtype=np.float32)
    assert list(map(scode._approximate_exp, values)) == pytest.approx(np.exp(values), rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("dimensions", [5, 25, 50])
def test_scode_separates_non_cooccurring_pairs(dimensions):
    rng = np.random.default_rng(0)
    _, y = scode.embed(rng.integers(10, size=(200, 50)) + 10 * (np.arange(200)[:, None] % 2), rng, dimensions)
    cosines = y @ y.T
    assert min(cosines[:10, :10].min(), cosines[10:, 10:].min()) > cosines[:10, 10:].max() + 0.3


def test_aiku_answer_weights_sum_to_draw_count():
    answers = wsibench.run("aiku").answers
    assert {sum(weights.values()) for word_answers in answers.values() for weights in word_answers.values()} == {100}


@pytest.mark.slow
def test_sweep_without_kenlm_fails_only_aiku(cli, rows, monkeypatch):
    monkeypatch.setattr("wsibench_aiku.find_spec", lambda name: None)
    assert "wsibench install-kenlm" in cli("-m", "inducer=aiku,sigil", status=1).err
    assert (rows()["aiku"]["status"], rows()["sigil"]["status"]) == ("failed", "ok")


@pytest.mark.slow
def test_scode_result_is_equal_when_compiled_loaded_or_compiled_for_generic_cpu(tmp_path):
    script = """
import numpy as np
from wsibench_aiku.scode import embed
print(embed(np.arange(30_000).reshape(300, 100) % 211, np.random.default_rng(0))[1].tolist())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, loaded, generic = (
        subprocess.check_output([sys.executable, "-c", script], env=environment | variables)
        for variables in ({}, {}, {"NUMBA_CPU_NAME": "generic"})
    )
    assert hash(compiled) == hash(loaded) == hash(generic)
