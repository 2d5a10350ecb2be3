"""Compare `wsibench score` with SemEval-2027's script: python benchmarks/against_semeval2027.py CHECKOUT [TRIALS]

CHECKOUT is a clone of ChangeIsKey/semeval2027-task3, which needs the package bcubed. Both commands score the same
seeded random archives: first small ones, whose correlations have many ties, and then words of 1,000 instances.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from peers import time_command


def draw_labels(rng, label_count, overlap):
    size = min(1 + rng.binomial(2, overlap), label_count)
    return rng.choice(label_count, size, replace=False).tolist()


def write_archives(directory, seed, word_count, instance_count):
    rng = np.random.default_rng(seed)
    with zipfile.ZipFile(directory / "gold.zip", "w") as gold, zipfile.ZipFile(directory / "system.zip", "w") as system:
        for language in ("EN", "SV"):
            gold_lines, system_lines, overlap = [], [], rng.choice([0, 0.05, 0.3])
            for word in range(word_count):
                sense_count, cluster_count, period_count = rng.integers([1, 1, 2], [6, 14, 6])
                for index in range(instance_count):
                    line = {"word": f"w{word}", "sentence_id": f"s{index}"}
                    period = f"{1800 + 50 * rng.integers(period_count)}s"
                    gold_lines.append(line | {"label": draw_labels(rng, sense_count, overlap), "period_label": period})
                    system_lines.append(line | {"label": draw_labels(rng, cluster_count, overlap)})
            gold.writestr(f"{language}/subtask1.jsonl", "\n".join(map(json.dumps, gold_lines)))
            system.writestr(f"{language}_subtask1.jsonl", "\n".join(map(json.dumps, system_lines)))


def compare_scorers(script, seed, word_count, instance_count):
    """Return the largest difference between the two commands' means, and their times."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_archives(directory, seed, word_count, instance_count)
        gold, system, expected_path, actual_path = (
            directory / n for n in ("gold.zip", "system.zip", "a.json", "b.json")
        )
        peer_seconds = time_command([sys.executable, script, system, gold, "-o", expected_path])
        seconds = time_command([sys.executable, "-m", "wsibench", "score", gold, system, "--json"], target=actual_path)
        expected, actual = (
            json.loads(expected_path.read_text())["results"],
            json.loads(actual_path.read_text())["metrics"],
        )
    differences = [
        expected["subtask1a"]["average"]["fcubed"] - actual["extended_bcubed"],
        expected["subtask1b"]["average"] - actual["period_change_spearman"],
    ]
    return max(map(abs, differences)), peer_seconds, seconds


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    script_path, trial_count = Path(sys.argv[1]) / "evaluation.py", int(sys.argv[2]) if sys.argv[2:] else 20
    differences = [compare_scorers(script_path, seed, 12, 60)[0] for seed in range(trial_count)]
    print(f"{trial_count} small archives: largest difference {max(differences):.1e}", flush=True)
    for words_per_language in (5, 25):
        difference, peer_time, own_time = compare_scorers(script_path, 0, words_per_language, 1000)
        print(
            f"{2 * words_per_language} words of 1,000: script {peer_time:.1f} s, ours {own_time:.2f} s,",
            f"ratio={peer_time / own_time:.0f}, difference {difference:.1e}",
        )
