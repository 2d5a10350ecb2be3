"""Senses as clusters of the target's co-occurrence graph (Biemann 2006). docs/graph.md gives the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

import wsibench
from wsibench import Between, Inducer, OneOf, SenseModel, Word
from wsibench.toolkit import PAD, Array, SingleSense, check_minimum, pack_strings, require
from wsibench_graph.cooccurrence import MAX_EDGES, MIN_SIGNIFICANCE, CorpusGraph, select_top_edges
from wsibench_graph.senses import GraphModel


@dataclass
class Graph(Inducer):
    """Biemann 2006: Chinese Whispers on the target's co-occurrence graph, which chooses its own number of senses."""

    neighbours: Annotated[int, Between(50, 500, log=True)] = 200
    """The maximum number of nodes, which are the target's most significant co-occurrences."""
    edges: Annotated[int, Between(2, 500, log=True)] = 500
    """The maximum number of edges per node, selected by weight."""
    weighting: Annotated[Literal["top", "log", "linear"], OneOf("top", "log", "linear")] = "linear"
    """A neighbour's influence: its edge weight (top), divided by its degree (linear) or its log degree (log)."""
    rounds: int = 20
    """The maximum number of Chinese Whispers iterations over the nodes."""
    min_size: Annotated[int, Between(2, 20, log=True)] = 3
    """The minimum number of nodes for a cluster to be a sense."""
    spread: Annotated[float, Between(0, 1)] = 0.5
    """The total vote of a word in no sense cluster, split among senses by edge weight, where a member's vote is 1."""
    window: int = 50
    """The number of tokens on each side of the target that vote for an instance's sense."""
    decay: Annotated[float, Between(0, 2)] = 1.0
    """A word's vote is divided by its distance from the target to this power, so 0 weights all words equally."""

    cacheable = True
    supervision = "corpus"
    uses_corpus = True
    thread_safe = True
    conversion = "hard"

    def __post_init__(self) -> None:
        check_minimum(1, self, "neighbours", "edges", "rounds", "min_size", "window")
        require(0 <= self.spread <= 1, f"spread must be between 0 and 1, not {self.spread}")
        require(self.edges <= MAX_EDGES, f"edges must be at most {MAX_EDGES}, since no more are stored")
        require(0 <= self.decay <= 10, f"decay must be between 0 and 10, not {self.decay}")

    def prepare(self, words: Sequence[Word]) -> None:
        self._graph = CorpusGraph.from_corpus(words[0].corpus)

    def fit(self, word: Word) -> SenseModel:
        graph = self._graph
        senses = self._cluster_nodes(word, graph, self._select_neighbours(word, graph))
        if not senses:
            word.warn_low_frequency("its graph is made of the words of the instances' own contexts")
            senses = self._cluster_nodes(word, graph, self._select_instance_nodes(word, graph))
        if not senses:
            word.note(f"no cluster has min_size={self.min_size} words, so there is one sense")
            return SingleSense()
        if len(senses) == 1:
            word.note("the graph has only one cluster")
        voting_nodes, votes = self._compute_votes(graph, senses)
        lemmas = pack_strings([graph.lemmas[node] for node in voting_nodes.tolist()])
        keywords = np.array(["\t".join(graph.lemmas[node] for node in sense[:10]) for sense in senses])
        return GraphModel(lemmas, votes, np.array(sorted(word.target.forms)), self.window, self.decay, keywords)

    def _select_neighbours(self, word: Word, graph: CorpusGraph) -> Array:
        """Return the nodes that co-occur significantly with the target, by descending score, excluding the target."""
        scores = graph.compute_target_significance(word.occurrences())
        target_nodes = graph.word_to_node[word.corpus.lookup(frozenset().union(*word.target.pattern))]
        scores[target_nodes[target_nodes != PAD]] = 0
        (nodes,) = np.nonzero(scores >= MIN_SIGNIFICANCE)
        return nodes[np.argsort(-scores[nodes], kind="stable")[: self.neighbours]]

    def _select_instance_nodes(self, word: Word, graph: CorpusGraph) -> Array:
        """Return the nodes within `window` of the target in its instances, by descending frequency there."""
        context_tokens = (token for context in word.contexts for token in word.neighbours(context, self.window))
        word_ids = np.array(
            [word.corpus.numbers[token] for token in context_tokens if token in word.corpus.numbers], int
        )
        nodes = graph.word_to_node[word_ids]
        nodes, counts = np.unique(nodes[nodes != PAD], return_counts=True)
        # Break ties by lower corpus frequency, since rarer words are more informative.
        return nodes[np.lexsort((graph.frequencies[nodes], -counts))[: self.neighbours]]

    def _build_subgraph(self, graph: CorpusGraph, nodes: Array) -> Any:
        """Return the adjacency matrix of `nodes`. Entry (i, j) is the influence of node j on node i."""
        from scipy.sparse import csr_array

        subgraph = graph.edges[nodes][:, nodes].tocoo()
        selected_edges = select_top_edges(subgraph.row, subgraph.data, self.edges)
        adjacency = csr_array(
            (subgraph.data[selected_edges], (subgraph.row[selected_edges], subgraph.col[selected_edges])),
            shape=subgraph.shape,
        )
        adjacency = adjacency.maximum(adjacency.T).tocsr()
        degrees = np.diff(adjacency.indptr)[adjacency.indices]
        if self.weighting == "linear":
            adjacency.data /= degrees
        elif self.weighting == "log":
            adjacency.data /= np.log1p(degrees)
        return adjacency

    def _cluster_nodes(self, word: Word, graph: CorpusGraph, nodes: Array) -> list[Array]:
        """Return the nodes of each cluster with at least `min_size` nodes, largest cluster first."""
        from wsibench.toolkit import run_chinese_whispers

        if len(nodes) < self.min_size:
            return []
        labels = run_chinese_whispers(self._build_subgraph(graph, nodes), self.rounds, word.rng("whispers"))
        sizes = np.bincount(labels)
        return [nodes[labels == label] for label in np.argsort(-sizes, kind="stable") if sizes[label] >= self.min_size]

    def _compute_votes(self, graph: CorpusGraph, senses: list[Array]) -> tuple[Array, Array]:
        """Return the voting nodes, and their vote matrix of shape (nodes, senses)."""
        members = np.concatenate(senses)
        member_senses = np.repeat(np.arange(len(senses)), [len(sense) for sense in senses])
        edges = graph.edges[members].tocoo()
        voting_nodes = np.union1d(members, edges.col) if self.spread else np.sort(members)
        votes = np.zeros((len(voting_nodes), len(senses)), np.float32)
        if self.spread:
            np.add.at(votes, (voting_nodes.searchsorted(edges.col), member_senses[edges.row]), edges.data)
            votes *= self.spread / np.maximum(votes.sum(1, keepdims=True), 1e-9)
        votes[voting_nodes.searchsorted(members)] = np.eye(len(senses))[member_senses]
        return voting_nodes, votes


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("graph", Graph)
    registry.preset(Path(__file__).with_name("graph_tuned.yaml"))
