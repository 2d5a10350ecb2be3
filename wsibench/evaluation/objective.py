"""The objective value that a hyperparameter search optimises."""

from wsibench.metrics.catalog import MetricCatalog
from wsibench.metrics.score import Score
from wsibench.store.records import MIN_COVERAGE, Record, RunSpec, has_sufficient_coverage


def get_objective_metric(catalog: MetricCatalog, plan: RunSpec, metric: str = "") -> Score:
    """Return `metric`, or else the dataset's primary metric, adjusted for chance."""
    return catalog[catalog[catalog.get_base_name(metric or plan.benchmark.headline)].adjusted_name]


def explain_missing_objective(record: Record, catalog: MetricCatalog, metric: str = "") -> str:
    """Return why a finished run has no objective value, or an empty string if it has one."""
    metrics, title = record.result.scores.metrics if record.result.scores else {}, record.plan.benchmark.title
    if not has_sufficient_coverage(coverage := metrics.get("coverage", 1) or 0):
        return f"it labelled {coverage:.1%} of the instances of {title}, and {MIN_COVERAGE:.0%} are required"
    name = get_objective_metric(catalog, record.plan, metric).name
    return f"{name} is undefined on {title}" if metrics.get(name) is None else ""


def get_objective_value(record: Record, catalog: MetricCatalog, metric: str = "") -> float | None:
    """Return the run's `get_objective_metric`, or None if it is missing or the coverage is too low for ranking."""
    if not record.result.scores or explain_missing_objective(record, catalog, metric):
        return None
    score = get_objective_metric(catalog, record.plan, metric)
    return score.orient_value(record.result.scores.metrics[score.name] or 0)
