import pytest

from wsibench import Between, InputError
from wsibench.registry.loading import load_registry
from wsibench.tuning.search import TrialResult, run_search
from wsibench.tuning.space import Candidate, SearchSpace


def create_space(user_ranges=None, **fixed_options):
    fixed_keys = {f"inducer.{name}" for name in fixed_options}
    return SearchSpace(
        load_registry(), "embedding", Candidate(fixed_options, "as_given"), user_ranges or {}, fixed_keys
    )


def sample_options(space):
    trials = run_search(space, lambda candidates: [TrialResult(candidate, 0.0) for candidate in candidates], 40, 40, 0)
    return [trial.candidate.options for trial in trials]


def test_conditional_option_is_sampled_exactly_when_its_condition_holds():
    samples = sample_options(create_space())
    for name, (parent, value) in {
        "threshold": ("criterion", "threshold"),
        "k": ("criterion", "fixed"),
        "linkage": ("clustering", "agglomerative"),
    }.items():
        assert {(name in options, options[parent] == value) for options in samples} == {(True, True), (False, False)}


def test_condition_on_fixed_option_selects_ranges():
    space = create_space(clustering="kmeans", criterion="silhouette")
    assert [key for key in space.format_ranges() if key.startswith("inducer")] == ["inducer.min_cluster_size"]
    assert all("linkage" in options for options in sample_options(create_space(clustering="agglomerative")))
    assert create_space().format_ranges()["inducer.threshold"] == "0.05 to 0.95 if criterion is threshold"


def test_user_range_whose_condition_never_holds_raises():
    with pytest.raises(InputError, match=r"inducer\.threshold has an effect only if criterion is threshold"):
        create_space({"inducer.threshold": Between(0, 1)}, criterion="silhouette")
