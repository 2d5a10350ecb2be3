"""A prompted chat model that defines senses and labels contexts with them. docs/llm.md gives the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import wsibench
from wsibench import Between, Corpus, Inducer, Language, SenseModel, Word
from wsibench.toolkit import (
    ChatClient,
    ChatOptions,
    ChatReply,
    ChatRequest,
    DryRun,
    TrainingPredictions,
    check_minimum,
    hash_values,
)
from wsibench_llm.prompting import PROMPTS_DIRECTORY, build_proposal_request, describe_word, render_prompt
from wsibench_llm.senses import Inventory, Labeller, LlmModel

_TYPICAL_SENSE_COUNT, _TYPICAL_DEFINITION_TOKENS, _TOKENS_PER_LABEL = 5, 25, 7
"""What a dry run assumes about the replies."""


@dataclass
class Llm(ChatOptions, Inducer):
    """A chat model at any OpenAI-compatible endpoint defines a word's senses, and then labels each context."""

    k: Annotated[int, Between(2, 15, log=True)] = 10
    """The maximum number of senses per word."""
    sample_size: int = 40
    """The number of a word's contexts from which the senses are proposed."""
    batch_size: int = 20
    """The number of contexts that one request labels."""
    window: int = 40
    """The maximum number of words that are sent on each side of the target."""
    propose_prompt: Path | None = None
    """A template that replaces the built-in instructions for proposing senses."""
    label_prompt: Path | None = None
    """A template that replaces the built-in instructions for labelling contexts."""
    encoding: str = "utf-8"
    """The character encoding of those templates."""
    dry_run: bool = False
    """Whether to print an estimate of the tokens and stop, without sending or storing anything."""

    cacheable = True
    unsaved_field = "labeller"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_minimum(1, self, "k", "sample_size", "batch_size", "window")

    def versions(self, language: Language) -> dict[str, str]:
        return {"prompts": hash_values(self._render_prompts(language))}

    def resources(self) -> list[str]:
        return [self.model]

    def reopen(self, language: Language, corpus: Corpus | None) -> Labeller:
        return Labeller(ChatClient(self), self._render_prompts(language)[1], self.window, self.batch_size)

    def _render_prompts(self, language: Language) -> list[str]:
        paths = {"propose.txt": self.propose_prompt, "label.txt": self.label_prompt}
        return [
            render_prompt(path.expanduser(), self.encoding, self.k, language)
            if path
            else render_prompt(PROMPTS_DIRECTORY / name, "utf-8", self.k, language)
            for name, path in paths.items()
        ]

    def prepare(self, words: Sequence[Word]) -> None:
        """Send the requests of all words, so that they run concurrently."""
        client, labeller = ChatClient(self), self.reopen(words[0].language, None)
        instructions = self._render_prompts(words[0].language)[0]
        requests = [self._build_proposal_request(instructions, word) for word in words]
        if self.dry_run:
            raise DryRun(_format_estimate(client, labeller, words, requests, self.k))
        proposals = client.fetch_replies(requests, "proposing senses")
        inventories = list(map(_create_inventory, words, proposals, strict=True))
        results = labeller.label_words(
            [(inventory, w.contexts) for inventory, w in zip(inventories, words, strict=True)]
        )

        self._models: dict[str, LlmModel] = {}
        for word, proposal, inventory, (labels, error) in zip(words, proposals, inventories, results, strict=True):
            fitted = TrainingPredictions.from_contexts(word.contexts, labels)
            self._models[word.name] = LlmModel(labeller, inventory, fitted)
            if cause := proposal.error or error:
                task = "propose senses" if proposal.error else "label a batch"
                word.note(f"instances are unanswered, because the model's last attempt to {task} was invalid: {cause}")

    def _build_proposal_request(self, instructions: str, word: Word) -> ChatRequest[Any]:
        sample = [word.contexts[index] for index in word.rng().permutation(len(word.contexts))[: self.sample_size]]
        description = describe_word(word.target.lemma, word.target.pos)
        return build_proposal_request(instructions, description, sample, self.window, self.k)

    def fit(self, word: Word) -> SenseModel:
        return self._models[word.name]


def _create_inventory(word: Word, proposal: ChatReply[Any]) -> Inventory:
    definitions = [" ".join(text.split()) for text in proposal.value.definitions] if proposal.value else []
    return Inventory(describe_word(word.target.lemma, word.target.pos), list(dict.fromkeys(definitions)))


def _format_estimate(
    client: ChatClient, labeller: Labeller, words: Sequence[Word], proposal_requests: Sequence[ChatRequest[Any]], k: int
) -> str:
    """Describe the requests of a run that are not cached."""
    pending: list[ChatRequest[Any]] = []
    reply_tokens, sense_count = 0, min(k, _TYPICAL_SENSE_COUNT)
    for word, request in zip(words, proposal_requests, strict=True):
        proposal = client.get_cached_reply(request)
        inventory = _create_inventory(word, proposal or ChatReply(None))
        if proposal is None:
            pending.append(request)
            reply_tokens += sense_count * _TYPICAL_DEFINITION_TOKENS
            inventory.definitions = ["word" * _TYPICAL_DEFINITION_TOKENS] * sense_count
        for batch_request in labeller.build_requests(inventory, word.contexts):
            if client.get_cached_reply(batch_request) is None:
                pending.append(batch_request)
                reply_tokens += len(batch_request.reply_type.__struct_fields__) * _TOKENS_PER_LABEL
    prompt_tokens = sum(map(client.estimate_prompt_tokens, pending))
    return (
        f"about {prompt_tokens + reply_tokens:,} tokens in {len(pending):,} requests that are not cached: "
        f"{prompt_tokens:,} in prompts and {reply_tokens:,} in replies, without retries or reasoning"
    )


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("llm", Llm)
