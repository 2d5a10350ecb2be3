"""Write this directory's boards, and the marked tables of the docs, from its store: python leaderboards/write.py"""

import sys
from pathlib import Path

from doc_tables import Results, update_tables
from wsibench.cli.main import dispatch

LEADERBOARD_DIRECTORY = Path(__file__).parent
STORE = LEADERBOARD_DIRECTORY / "results"
PAGES = [LEADERBOARD_DIRECTORY.parent / "README.md", *LEADERBOARD_DIRECTORY.parent.glob("docs/*.md")]


def write_boards(output_directory: Path, results: Results) -> None:
    options_by_file = {"overview.md": ["--view", "overview"], "index.html": ["--publish"]}
    options_by_file |= {f"{dataset}.md": ["--dataset", dataset] for dataset in results.boards}
    for name, options in options_by_file.items():
        if status := dispatch(
            ["leaderboard", "--store", str(STORE), "--output", str(output_directory / name), *options]
        ):
            sys.exit(status)


if __name__ == "__main__":
    results = Results(STORE)
    write_boards(LEADERBOARD_DIRECTORY, results)
    for page in PAGES:
        page.write_text(update_tables(page.read_text(encoding="utf-8"), results), encoding="utf-8")
