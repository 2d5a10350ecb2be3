from dataclasses import dataclass
from typing import Annotated

import wsibench


@dataclass
class BagOfWords(wsibench.Inducer):
    """k-means on the tf-idf vectors of the words around the target."""

    k: Annotated[int, wsibench.Between(2, 30, log=True)] = 5
    """The number of senses."""
    window: int = 10
    """This many tokens on each side of the target are used."""

    cacheable = True
    supervision = "corpus"

    def induce(self, word):
        from sklearn.cluster import KMeans
        from sklearn.feature_extraction.text import TfidfVectorizer

        bags = [word.neighbours(context, self.window) or ["nothing"] for context in word.contexts]
        vectors = TfidfVectorizer(analyzer=list).fit_transform(bags)
        return KMeans(min(self.k, len(bags)), random_state=word.seed).fit_predict(vectors)


@wsibench.hookimpl
def wsibench_register(registry):
    registry.inducer("bag_of_words", BagOfWords)
