"""The target lemmas of the two SemEval test sets, so that a dev set can exclude them without a download."""

from dataclasses import replace

from wsibench.datasets.dataset import Dataset

_SEMEVAL_2010 = """
access accommodate accounting address air analyze appeal apply assemble assert body bow camp campaign cell challenge
cheat chip class commission commit community conclude cultivate dealer defend deny deploy display divide edge entry
expose failure field figure flight foundation frame function gap gas guarantee happen haunt house idea innovation insist
introduce lay legislation level lie margin mark market mind moment mount movement note observe office officer operate
origin owe park pour presume promotion pursue question rally reap regain relax reputation reveal road root screen
separate shape shave signal slow sniff speed stick straighten swear swim television threat tour violate wait weigh
"""
_SEMEVAL_2013 = """
add appear ask become board book color common control dark date dismiss familiar family find force help image late life
live lose meet new number paper part people poor power read serious serve severe sight sound state strike strong suggest
trace transfer wait warm way win window write
"""

SEMEVAL_TEST_LEMMAS = frozenset(_SEMEVAL_2010.split() + _SEMEVAL_2013.split())


def exclude_semeval_lemmas(dataset: Dataset) -> Dataset:
    """Return the dataset without the words whose lemma is a target of SemEval-2010 or SemEval-2013.

    Parameters
    ----------
    dataset : Dataset
        An English dataset, which is not changed. A lemma is excluded under every part of speech.
    """
    remaining_words = [
        word for word in dataset.words if dataset.get_lemma_and_pos(word)[0].lower() not in SEMEVAL_TEST_LEMMAS
    ]
    variant = f"{dataset.variant} without SemEval lemmas".strip()
    return replace(dataset.select_words(remaining_words), variant=variant, without_semeval_lemmas=True)
