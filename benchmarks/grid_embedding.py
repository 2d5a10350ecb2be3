"""Print the dev grid of docs/embedding.md: python benchmarks/grid_embedding.py [english] [russian]

Each encoder runs once, in int8, and all clustering methods use its cached vectors. Only dev sets are used.
"""

import sys

import numpy as np

import wsibench
from ablation import DevSet, sample_dataset
from wsibench.tuning.dev_sets import DEV_POOLS

MAX_INSTANCES = 40
CLUSTERINGS = {
    "default": {},
    "CH": {"criterion": "calinski_harabasz"},
    "k=3": {"k": 3},
    "Ward": {"linkage": "ward"},
    "k-means": {"clustering": "kmeans"},
    "spectral": {"clustering": "spectral"},
    "HDBSCAN": {"clustering": "hdbscan"},
    "AP": {"clustering": "affinity_propagation"},
    "CW": {"clustering": "chinese_whispers"},
    "correlation": {"clustering": "correlation"},
}
ENCODERS = {
    "english": [
        {"model": "google-bert/bert-large-uncased"},
        {"model": "google-bert/bert-large-uncased", "rescale": False},
        {"model": "FacebookAI/roberta-large"},
        {"model": "google-bert/bert-base-uncased"},
        {"model": "google-bert/bert-base-uncased", "layer": -1},
        {"model": "distilbert/distilgpt2"},
        {"model": "sentence-transformers/all-MiniLM-L6-v2", "max_length": 64},
    ],
    "russian": [
        {"model": "FacebookAI/xlm-roberta-large"},
        {"model": "FacebookAI/xlm-roberta-large", "rescale": False},
        {"model": "FacebookAI/xlm-roberta-base"},
        {"model": "google-bert/bert-base-multilingual-cased"},
        {"model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
    ],
}
DATASETS = {"english": DEV_POOLS["dev-pool"], "russian": {"russe-dict": {}}}


def format_score(value):
    return f"{value:z.3f}".replace("0.", ".").replace("-", "−")


def print_grid(language):
    """Print each score on the seen words. Then print the default's on the held-out words, with its change."""
    dev_sets = [
        DevSet(sample_dataset(wsibench.load_dataset(name, **options), MAX_INSTANCES))
        for name, options in DATASETS[language].items()
    ]
    titles = [*CLUSTERINGS, "held out", "95% interval of the change"]
    print(f"| encoder | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    first_scores = None
    for encoder in ENCODERS[language]:
        inducers = (
            wsibench.load_inducer("embedding", precision="int8", **encoder, **options)
            for options in CLUSTERINGS.values()
        )
        scores = [np.mean([dev_set.score_inducer(inducer) for dev_set in dev_sets], axis=0) for inducer in inducers]
        first_scores = scores[0] if first_scores is None else first_scores
        interval = np.percentile((scores[0] - first_scores)[3:], [2.5, 97.5])
        cells = [*(format_score(row[0]) for row in scores), format_score(scores[0][1])]
        cells.append(" to ".join(map(format_score, interval)) if interval.any() else "")
        options = (f"`{name}={value}`".lower() for name, value in encoder.items() if name != "model")
        print(f"| {' '.join([encoder['model'].partition('/')[2], *options])} | {' | '.join(cells)} |", flush=True)
    random_scores = [dev_set.score_key(wsibench.run("random", dev_set.dataset).answers)[0] for dev_set in dev_sets]
    print(f"\nRandom clusters score {format_score(np.mean(random_scores))}.\n")


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(ENCODERS):
        sys.exit(__doc__)
    for name in sys.argv[1:] or ENCODERS:
        print_grid(name)
