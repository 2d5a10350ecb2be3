"""Find the name by which a store's leaderboards select a dataset that is already loaded."""

from wsibench.datasets.dataset import Dataset
from wsibench.errors import InputError, require
from wsibench.store.repository import Store


def find_dataset_selector(store: Store, dataset: Dataset) -> str:
    """Return a checksum or a title that selects the results on `dataset` in `store`, and no others."""
    checksums = dataset.compute_checksum(), dataset.compute_text_checksum()
    benchmarks = {record.plan.benchmark for record in store.list_records([""])}
    matches = {benchmark for benchmark in benchmarks if (benchmark.checksum, benchmark.contexts) == checksums}
    require(matches, f"the store {store.root} contains no results on this dataset, with these texts and gold labels")
    # Another dataset shares one checksum if it differs only in its spans, or only in its gold labels.
    shared_selectors = {
        name for other in benchmarks - matches for name in (other.checksum, other.contexts, other.title)
    }
    for selector in (*checksums, *sorted(benchmark.title for benchmark in matches)):
        if selector not in shared_selectors:
            return selector
    raise InputError(f"other datasets in {store.root} share this dataset's title and each of its checksums")
