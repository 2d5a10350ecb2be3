"""Time a step against the original tool, with the same input and thread count. The last line is ratio=X.

NAME          --peer
substitutes   a directory that contains ai-ku/fastsubs and kpu/kenlm
scode         ai-ku/scode: the directory, or scode itself
lm            kpu/kenlm: the directory, or lmplz itself. WSIBENCH_MEMORY is the memory limit of both sides
aiku          a directory that contains all of those, and ai-ku/wkmeans
hdp           jhlau/hdp-wsi: a directory that contains its compiled sampler, or hdp itself
score         the directory of the SemEval-2013 scorer jars
"""

import argparse
import tempfile
from pathlib import Path

import against_aiku
import against_hdp
import against_jars

BENCHMARKS = {
    "substitutes": against_aiku.benchmark_substitutes,
    "scode": against_aiku.benchmark_embedding,
    "lm": against_aiku.benchmark_language_model,
    "aiku": against_aiku.benchmark_pipeline,
    "hdp": against_hdp.benchmark_sampler,
    "score": against_jars.benchmark_scorer,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=BENCHMARKS)
    parser.add_argument("--peer", type=lambda path: Path(path).resolve(strict=True), required=True)
    parser.add_argument("--files", type=int, default=248, help="of enwiki40m's 248")
    parser.add_argument("--corpus", help="a file or a directory in place of enwiki40m")
    parser.add_argument("--contexts", type=int, default=5000, help="for `substitutes`")
    parser.add_argument("--words", type=int, default=50, help="of SemEval-2013's 50, for `hdp` and the tools in `aiku`")
    parser.add_argument("--restarts", type=int, default=3, help="of k-means, on both sides of `aiku`")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        ratio = BENCHMARKS[args.name](args, Path(directory))
    print(f"ratio={ratio:.1f}")
