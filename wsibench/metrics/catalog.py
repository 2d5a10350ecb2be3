"""Look up built-in and plugin scores by name."""

from collections.abc import Iterable

from wsibench.errors import make_unknown_choice_error
from wsibench.metrics import chance, descriptive, extended_bcubed, fuzzy_bcubed, fuzzy_nmi, hard, mapped
from wsibench.metrics.change_score import CHANGE_APD, CHANGE_SPEARMAN
from wsibench.metrics.period_change import PERIOD_CHANGE_SPEARMAN
from wsibench.metrics.score import Score
from wsibench.metrics.supervised import SUPERVISED_RECALL

SCORER_VERSION = 1
"""Part of every signature. Increment it whenever any score of any key would change."""

PROTOCOLS = ("default", "semeval2013-release")

BUILT_IN_METRICS = {
    score.name: score
    for module in (hard, mapped, fuzzy_nmi, fuzzy_bcubed, extended_bcubed, descriptive)
    for score in vars(module).values()
    if isinstance(score, Score)
}
"""The scores that depend only on the gold key and the system key."""

DEFAULT_ADJUSTED_METRICS = ("fuzzy_avg", "hard_avg", "bcubed", "ari")
"""The primary metrics whose chance level and adjusted score are computed by default."""

_SEMEVAL_2013 = ("jaccard", "weighted_tau", "wndcg", "fuzzy_nmi", "fuzzy_bcubed")
SEVEN_METRICS = ("accuracy", "conditional_entropy", *_SEMEVAL_2013)
"""Neill's two measures and the five of SemEval-2013. `--metrics seven` expands to these."""

SEMEVAL_2027_METRICS = (extended_bcubed.EXTENDED_BCUBED.name, PERIOD_CHANGE_SPEARMAN.name)

SECONDARY_METRICS = {
    "fuzzy_avg": _SEMEVAL_2013,
    "hard_avg": ("v_measure", "paired_f"),
    "entropy_reduction_adjusted": ("accuracy", "conditional_entropy"),
}
"""The scores that a leaderboard shows next to each primary metric, unless its dataset overrides them."""


def add_derived_names(names: Iterable[str]) -> set[str]:
    """Return each of `names` with the names of its chance level and its adjusted score."""
    return {name + suffix for name in names for suffix in ("", "_chance", "_adjusted")}


class MetricCatalog:
    """The built-in scores and the `extra` ones of plugins, each also as `NAME_chance` and `NAME_adjusted`."""

    def __init__(self, extra: Iterable[Score] = ()) -> None:
        self.plugin_scores = {score.name: score for score in extra}
        self.base_scores = (
            BUILT_IN_METRICS
            | {score.name: score for score in (SUPERVISED_RECALL, CHANGE_SPEARMAN, CHANGE_APD, PERIOD_CHANGE_SPEARMAN)}
            | self.plugin_scores
        )
        self._scores_by_name = dict(self.base_scores)
        for score in self.base_scores.values():
            if not score.descriptive:
                self._scores_by_name[f"{score.name}_chance"] = chance.make_chance_score(score)
                if score.adjusted_name == f"{score.name}_adjusted":
                    self._scores_by_name.setdefault(score.adjusted_name, chance.make_adjusted_score(score))

    def __contains__(self, name: object) -> bool:
        return name in self._scores_by_name

    def __getitem__(self, name: str) -> Score:
        if name not in self._scores_by_name:
            raise make_unknown_choice_error(
                "score", name, [*self.base_scores, *self.get_chance_names(DEFAULT_ADJUSTED_METRICS)]
            )
        return self._scores_by_name[name]

    def get_default_names(self, has_folds: bool, group_count: int = 0) -> list[str]:
        """Return the names of the scores that are computed by default."""
        return self.filter_computable(
            [*self.base_scores, *self.get_chance_names(DEFAULT_ADJUSTED_METRICS)], has_folds, group_count
        )

    def filter_computable(self, names: Iterable[str], has_folds: bool, group_count: int = 0) -> list[str]:
        """Return `names` without the scores that need test folds or groups, if those are unavailable."""
        names = [name for name in names if has_folds or not self[name].needs_folds]
        return [name for name in names if self[name].accepts_group_count(group_count)]

    def needs_folds(self, names: Iterable[str]) -> bool:
        """Return whether any score in `names` needs test folds."""
        return any(self[name].needs_folds for name in expand_metric_names(names))

    def get_base_name(self, name: str) -> str:
        """Return the base score's name if `name` is an adjusted score or a chance level, otherwise `name`."""
        base_name = name.removesuffix("_adjusted").removesuffix("_chance")
        return base_name if base_name in self.base_scores else name

    def get_chance_names(self, names: Iterable[str]) -> list[str]:
        """Return the names of the chance level and of the adjusted form of each score in `names`."""
        scores = [self[self.get_base_name(name)] for name in names]
        return [name for score in scores for name in (f"{score.name}_chance", score.adjusted_name)]


def expand_metric_names(names: Iterable[str]) -> list[str]:
    """Return `names` with the alias `seven` replaced by `SEVEN_METRICS`."""
    return [expanded_name for name in names for expanded_name in (SEVEN_METRICS if name == "seven" else [name])]
