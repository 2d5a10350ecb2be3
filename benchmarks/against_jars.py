"""The five SemEval-2013 measures of AI-KU's key, against the organisers' jars."""

import sys

import wsibench
from peers import find_peer_file, time_call, time_command
from wsibench.cache import download

JARS = {
    "jaccard": "jaccard-index",
    "weighted_tau": "positional-tau",
    "wndcg": "weighted-ndcg",
    "fuzzy_nmi": "fuzzy-nmi",
    "fuzzy_bcubed": "fuzzy-bcubed",
}


def benchmark_scorer(args, directory):
    (gold,) = (path for path in download.fetch("semeval2013") if path.name == "all.key")
    (system,) = (path for path in download.fetch("semeval2013-published") if path.name == "y-22-cluster-test.key")
    jar_commands = [["java", "-jar", find_peer_file(args.peer, f"{jar}.jar"), gold, system] for jar in JARS.values()]
    peer_seconds = min(sum(map(time_command, jar_commands)) for _ in range(3))
    command = [sys.executable, "-m", "wsibench", "score", gold, system, "--metrics", ",".join(JARS)]
    cli_seconds = min(time_command(command) for _ in range(3))
    in_process_seconds = min(time_call(wsibench.score, gold, system, list(JARS))[1] for _ in range(3))
    print(f"best of 3: jars {peer_seconds:.2f} s; wsibench score {cli_seconds:.2f} s")
    print(f"inside a process {in_process_seconds:.3f} s, a ratio of {peer_seconds / in_process_seconds:.1f}")
    return peer_seconds / cli_seconds
