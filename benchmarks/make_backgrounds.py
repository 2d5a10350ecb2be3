"""Estimate the backgrounds that come with `mlm`: python benchmarks/make_backgrounds.py [MODEL ...]

Run this when a default model, pattern or layer changes. English comes from the first files of enwiki40m, and Russian
from the sentences of the dev set russe-dict. No labels are read.
"""

import sys

import wsibench
from wsibench import Context, Language
from wsibench.cache import download
from wsibench.toolkit import File, hash_values
from wsibench_mlm import Mlm
from wsibench_mlm.background import BUILT_IN_DIRECTORY, Background
from wsibench_mlm.languages import get_language_defaults
from wsibench_mlm.sampling import SAMPLE_SIZE, sample_words


def sample_english() -> list[list[Context]]:
    paths = download.fetch("enwiki40m", download.list_remote_files("enwiki40m")[:20])
    lines = (line.strip() for path in paths for line in File(path).iter_lines() if not line.startswith("<"))
    return sample_words(lines, Language("en"), SAMPLE_SIZE)


def sample_russian() -> list[list[Context]]:
    words = wsibench.load_dataset("russe-dict").words.values()
    sentences = {instance.text for instances in words for instance in instances.values()}
    return sample_words(sorted(sentences, key=hash_values), Language("ru"), 3000)


def estimate_background(model: str, samples: list[list[list[Context]]], patterns: list[list[str] | None]) -> None:
    outputs = []
    for sample, pattern in zip(samples, patterns, strict=True):
        reader = Mlm(model=model, patterns=pattern).create_reader(sample[0][0].language)
        outputs += reader.read(sample)
    Background.estimate(outputs).save(BUILT_IN_DIRECTORY / f"{reader.checkpoint.name}.{reader.fingerprint}.npz")


if __name__ == "__main__":
    english_models, multilingual_models = (list(get_language_defaults(code).models.values()) for code in ("en", "ru"))
    for model in sys.argv[1:] or [*english_models, *multilingual_models]:
        if model in english_models:
            estimate_background(model, [sample_english()], [None])
        else:
            # This model is the default for the other languages, so its English sample uses their pattern.
            estimate_background(model, [sample_russian(), sample_english()], [None, ["{target} and {mask}"]])
