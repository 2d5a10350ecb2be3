import re

import pytest

import wsibench
from tests.helpers import ROOT, write_file
from wsibench import Dataset
from wsibench.datasets.named import NAMED_DATASETS
from wsibench.datasets.readers.source_marks import remove_source_markup
from wsibench.datasets.semeval_lemmas import SEMEVAL_TEST_LEMMAS, exclude_semeval_lemmas
from wsibench.tuning.dev_sets import DEV_POOLS


def list_instances(dataset):
    return [instance for word_instances in dataset.words.values() for instance in word_instances.values()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "split", "language", "headline", "labelled"),
    [
        ("senseval2", "dev", "en", "fuzzy_avg", 8496),
        ("semeval2007", "dev", "en", "hard_avg", 4851),
        ("russe-dict", "dev", "ru", "ari", 2073),
        ("dwug-de", "test", "de", "ari", 9125 - 237),
        ("russe-bts", "test", "ru", "ari", 3491),
        ("russe-test", "test", "ru", "ari", 6556),
        ("russe-web", "dev", "ru", "ari", 956),
        ("dwug-sv", "dev", "sv", "ari", 7534),
        ("dwug-de-sense", "test", "de", "ari", 826),
        ("nordiachange", "test", "nb", "ari", 1749 - 85),
    ],
)
def test_named_dataset_has_expected_defaults(mirror, name, split, language, headline, labelled):
    dataset = wsibench.load_dataset(name)
    assert (dataset.split, dataset.language, dataset.headline) == (split, language, headline)
    assert sum(map(len, dataset.gold.values())) == labelled


@pytest.mark.parametrize("source", NAMED_DATASETS)
def test_docs_table_matches_named_dataset_metadata(source):
    page = (ROOT / "docs" / "data.md").read_text(encoding="utf-8")
    assert source.sizes
    for split, (word_count, instance_count) in source.sizes.items():
        cells = f"`{source.name}`", split, f"{word_count:,}", f"{instance_count:,}", f"`{source.headline}`"
        assert f"| {' | '.join([*cells, source.credit, source.terms])} |" in page


@pytest.mark.slow
def test_senseval2_has_fine_grained_senses_and_no_markup(mirror):
    dataset = wsibench.load_dataset("senseval2")
    assert dataset.gold["art.n"]["art.40002"] == {"art_gallery%1:06:00::": 1}
    assert dataset.gold["art.n"]["art.40012"] == {"arts%1:09:00::": 1}
    assert len(dataset.gold["colourless.a"]) > 60  # The key spells this word `colorless`.
    markup_pattern = re.compile(r"&\w+;|\[/|\[(p|hi|head|ptr|gap|div\d)\]|-[LR]CB-|\\/")
    assert [instance.id for instance in list_instances(dataset) if markup_pattern.search(instance.text)] == []
    assert {i.text[slice(*i.span)].lower() for i in dataset.words["art.n"].values()} == {"art", "arts"}


def test_remove_source_markup_adjusts_span():
    dataset = Dataset()
    text = r"[p] &bquo;In 1\/2 [hi]art[/hi]&equo; [the staff] said [/p]"
    dataset.add("art.n", text, span=(text.index("art"), text.index("art") + 3))
    remove_source_markup(dataset)
    (instance,) = list_instances(dataset)
    assert (instance.text, instance.span) == ('"In 1/2 art " [the staff] said', (8, 11))


def test_russe_bts_reader_unescapes_doubled_quotes(mirror):
    assert [
        instance.id for instance in list_instances(wsibench.load_dataset("russe-bts")) if '""' in instance.text
    ] == []


def test_russe_web_spans_end_at_word_boundary(mirror):
    instances = list_instances(wsibench.load_dataset("russe-web"))
    assert [i.id for i in instances if i.text[i.span[1] :][:1].isalpha() or not i.text[slice(*i.span)].isalpha()] == []


@pytest.mark.parametrize("name", ["dwug-sv", "dwug-de-sense"])
def test_period_matches_year_in_instance_id(mirror, name):
    instances = list_instances(wsibench.load_dataset(name))
    dated = [(match[1], i.group) for i in instances if (match := re.search(r"_(1[789]\d\d)(?:-|\d{4}_)", i.id))]
    assert len(dated) > len(instances) / 2 and all(group[:4] <= year <= group[-4:] for year, group in dated)


@pytest.mark.parametrize(
    ("name", "subset", "word_count", "groups"),
    [
        ("russe-test", "public", 17, []),
        ("russe-test", "private", 34, []),
        ("nordiachange", "subset1", 40, ["1929-1965", "1970-2015"]),
        ("nordiachange", "subset2", 40, ["1980-1990", "2012-2019"]),
    ],
)
def test_subset_has_its_own_words_and_periods(mirror, name, subset, word_count, groups):
    dataset = wsibench.load_dataset(name, subset=subset)
    assert (len(dataset.words), dataset.get_scored_groups()) == (word_count, groups)


@pytest.mark.slow
def test_multilingual_dev_pool_shares_no_word_with_russian_test_sets(mirror):
    pool = [
        word
        for name, options in DEV_POOLS["dev-multilingual"].items()
        for word in wsibench.load_dataset(name, **options).words
    ]
    test_words = {
        word for name in ("russe-test", "russe-bts", "russe-wiki") for word in wsibench.load_dataset(name).words
    }
    assert len(pool) == 138 and test_words.isdisjoint(pool)


def test_semeval_test_lemmas_match_both_test_sets(mirror):
    datasets = [wsibench.load_dataset(name) for name in ("semeval2010", "semeval2013")]
    assert {dataset.get_lemma_and_pos(word)[0] for dataset in datasets for word in dataset.words} == SEMEVAL_TEST_LEMMAS


def test_exclude_semeval_lemmas_ignores_pos_and_case():
    dataset = Dataset()
    for word in ("serve.n", "Book", "mill.n"):
        dataset.add(word, "some text", "sense")
    filtered = exclude_semeval_lemmas(dataset)
    assert list(filtered.words) == list(filtered.gold) == ["mill.n"]
    assert len(dataset.words) == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "excluded"),
    [
        ("senseval2", "find.v live.v serve.v strike.v"),
        ("semeval2007", "ask.v find.v part.n people.n power.n state.n"),
        ("line-hard-serve", "serve-v"),
        ("coarsewsd20", "bow"),
    ],
)
def test_without_semeval_lemmas_option_excludes_words_from_dev_set(mirror, name, excluded):
    full_dataset, filtered = (
        wsibench.load_dataset(name, split="dev", without_semeval_lemmas=flag) for flag in (False, True)
    )
    assert sorted(full_dataset.words.keys() - filtered.words.keys()) == excluded.split()
    assert (filtered.split, filtered.variant) == ("dev", "dev without SemEval lemmas")


def test_file_dataset_split_follows_split_option():
    path = write_file("uses.csv", "word,context,split\nmill,a mill,dev\nmill,the mill,Test\n")
    splits = [wsibench.load_dataset("file", path=path, split=split).split for split in (None, "dev", "Test")]
    assert splits == ["", "dev", "test"]
