"""The descriptions of systems, datasets and markers on the HTML page."""

from contextlib import suppress

from wsibench.errors import InputError
from wsibench.leaderboards.notes import CHANCE_MARKER, INSTANCE_ID_NOTE, TIE_MARKER
from wsibench.leaderboards.rows import Row
from wsibench.registry.loading import load_registry
from wsibench.registry.options import get_option_descriptions
from wsibench.registry.registry import Registration, Registry
from wsibench.store.records import Benchmark, ComponentSpec, RunSpec

_MARKER_DESCRIPTIONS = {
    TIE_MARKER: "A paired test cannot distinguish the score from the best in its column.",
    CHANCE_MARKER: "The score is no better than that of the row's own predictions when they are shuffled.",
}


def describe_markers(text: str) -> dict[str, str]:
    """Return the description of each marker that occurs in `text`, which is that of one or more numeric cells."""
    return {marker: description for marker, description in _MARKER_DESCRIPTIONS.items() if marker in text}


class Descriptions:
    """Descriptions of systems and datasets. A store contains none, so they come from the installed plugins."""

    def __init__(self) -> None:
        self._registry = Registry()
        with suppress(InputError):  # Conflicting plugins must not prevent stored results from being shown.
            self._registry = load_registry()

    def describe_dataset(self, benchmark: Benchmark) -> str:
        entry = self._registry.entries["dataset"].get(benchmark.name)
        if entry is None or benchmark.name == "file":
            return ""
        credit = getattr(entry.value, "credit", "")
        return f"{entry.summary} Credit: {credit}." if credit else entry.summary

    def describe_row(self, row: Row) -> str:
        """Describe the row's system and the markers after its label."""
        lines = [self.describe_system(row.plan)]
        if row.provenance:
            lines.append(f"Declared: {row.provenance}.")
        if row.coverage < 1:
            lines.append(f"It covers {row.coverage_text} of the instances.")
        if row.plan.uses_instance_ids:
            lines.append(f"{INSTANCE_ID_NOTE}.")
        if row.outdated:
            lines.append("Its code or its input has changed since this result.")
        return "\n".join(lines)

    def describe_system(self, plan: RunSpec) -> str:
        """Describe the system, with a line for its preset and for each option in its label."""
        inducer = plan.inducer
        if plan.is_submission:
            return "An entrant of the shared task, scored from the predictions that it submitted."
        entry = self._find_registration("inducer", inducer)
        if entry is None:
            return f"The inducer {inducer.name}, of the plugin {inducer.plugin}."
        lines = [entry.summary or f"The inducer {inducer.name}."]
        preset, *overrides = plan.label.split(" ")
        if plan.tuning:
            lines.append(f"Its options were tuned in {plan.tuning.trials} trials on {', '.join(plan.tuning.dev)}.")
        elif preset != inducer.name:
            lines.append(f"{preset} is a preset of {inducer.name}.")
        option_descriptions = get_option_descriptions(entry.value) if overrides else {}
        if conversion := self._find_registration("convert", plan.convert):
            option_descriptions["convert"] = conversion.summary
        options = (override.partition("=")[0] for override in overrides)
        return "\n".join(
            [
                *lines,
                *(f"{option}: {option_descriptions[option]}" for option in options if option in option_descriptions),
            ]
        )

    def _find_registration(self, kind: str, choice: ComponentSpec) -> Registration | None:
        """Return the registry entry for `choice.name`, or None if it is missing or belongs to another plugin."""
        entry = self._registry.entries[kind].get(choice.name)
        return entry if entry and entry.plugin == choice.plugin else None
