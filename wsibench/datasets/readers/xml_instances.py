"""Read instances from XML: the formats of Senseval, SemEval-2010 and SemEval-2013, and the unified WSD format."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

lazy from lxml.etree import _Element as Element

from wsibench.datasets.dataset import Dataset
from wsibench.datasets.readers.xml_tree import XmlDocument, parse_xml
from wsibench.datasets.values import is_valid_span
from wsibench.errors import InputError, require
from wsibench.io.diagnostics import ParseErrorCollector, WarningCounter, format_first_location, pluralize
from wsibench.io.files import File
from wsibench.metrics.flags import FLAG_WARNING, detect_flags, remove_flags
from wsibench.text.tags import PENN_BRACKETS, get_part_of_speech
from wsibench.text.target import Span

_PENN_TOKENS = PENN_BRACKETS | {f"/{mark}": mark for mark in ".?-"}


def read_xml(files: Iterable[File], dataset: Dataset, encoding: str | None = None, *, answers: bool = True) -> None:
    """Add the instances of the files to the dataset. `answers=False` ignores the labels in the files."""
    document_warnings, instance_warnings = WarningCounter("place"), WarningCounter("instance")
    for file in files:
        _InstanceReader(parse_xml(file, encoding, document_warnings), dataset, instance_warnings, answers).read()
    dataset.notes += [*document_warnings.format_notes(), *instance_warnings.format_notes()]


@dataclass
class _InstanceReader:
    """Reads the instances of one file."""

    document: XmlDocument
    dataset: Dataset
    warning_counter: WarningCounter
    answers: bool

    def read(self) -> None:
        root, syntax_errors = self.document.root, self.document.syntax_errors
        self.flags = detect_flags(answer.get("senseid", "").strip() for answer in root.iter("answer"))
        line_errors, initial_count = ParseErrorCollector(syntax_errors.file), len(self.dataset)
        instance_readers = list(self._iter_instances())
        for instance, read_instance in instance_readers:
            line = instance.sourceline or 0
            with line_errors.catch_errors(line):
                read_instance(instance, line_errors.format_location(line))
        read_count = len(self.dataset) - initial_count
        if syntax_errors.causes and (
            line_errors.causes or len(instance_readers) < self.document.instance_tag_count or not instance_readers
        ):
            raise syntax_errors.build_error()
        require(
            instance_readers,
            f"{syntax_errors.file}: contains no instance in the XML of Senseval, SemEval or the unified WSD format",
        )
        if len(instance_readers) - read_count > 1:  # Several invalid instances may share one line.
            raise line_errors.build_error()
        self.dataset.notes += line_errors.tolerate_single_error(read_count)
        if syntax_errors.causes:
            count, first_location = (
                pluralize(len(syntax_errors.causes), "line"),
                format_first_location(syntax_errors.format_location(min(syntax_errors.causes))),
            )
            self.dataset.notes.append(
                f"the parser recovered from bad XML on {count}; check the text there{first_location}"
            )

    def _iter_instances(self) -> Iterator[tuple[Element, Callable[[Element, str], None]]]:
        """Yield each instance's element, with the method that reads its format."""
        readers = {"lexelt": self._read_senseval, "instances": self._read_semeval2013, "sentence": self._read_unified}
        for instance in self.document.root.iter("instance"):
            container = next(instance.iterancestors(*readers), None)
            yield instance, self._reject_orphan if container is None else readers[str(container.tag)]
        for container in self.document.root:
            if str(container.tag).endswith((".test", ".train")):
                for instance in container:
                    yield instance, self._read_semeval2010

    def _reject_orphan(self, instance: Element, where: str) -> None:
        raise InputError("the <instance> is outside any <lexelt>, <instances> or <sentence>")

    def _read_senseval(self, instance: Element, where: str) -> None:
        context = instance.find("context")
        if context is None:
            # An <answer> that is never closed contains the context.
            context = instance.find(".//answer/context")
        if context is None:
            raise InputError("the instance has no <context>")
        text, span = join_context_parts(_split_at_tag(context, "head"))
        if len(context.findall(".//head")) > 1:
            self.warning_counter.add("had several <head> marks, so the first was used", where)
        answer_elements = (
            answer for answer in instance.iter("answer") if next(answer.iterancestors("instance")) is instance
        )
        labels = {answer.get("senseid", "").strip(): 1.0 for answer in answer_elements} if self.answers else {}
        if self.flags & labels.keys():
            self.warning_counter.add(FLAG_WARNING, where)
        word = next(instance.iterancestors("lexelt")).get("item", "").strip()
        self.dataset.add(word, text, remove_flags(self.flags, labels), id=_get_id(instance), span=span, where=where)

    def _read_semeval2013(self, instance: Element, where: str) -> None:
        require(instance.get("lemma") and instance.get("partOfSpeech"), "the instance has no lemma or no partOfSpeech")
        text, offsets = (
            "".join(_split_at_tag(instance, "")),
            [instance.get(name, "") for name in ("tokenStart", "tokenEnd")],
        )
        span = (int(offsets[0]), int(offsets[1])) if all(map(str.isdecimal, offsets)) else None
        if not span or not is_valid_span(span, text):
            span = None
            self.warning_counter.add("had no usable tokenStart and tokenEnd, so the target was searched for", where)
        word = f"{instance.get('lemma')}.{instance.get('partOfSpeech')}"
        self.dataset.add(word, text, id=_get_id(instance), span=span, where=where)

    def _read_semeval2010(self, instance: Element, where: str) -> None:
        parts = [
            " ".join(_PENN_TOKENS.get(token, token) for token in part.split())
            for part in _split_at_tag(instance, "TargetSentence")
        ]
        text, sentence = join_context_parts([f" {part} " for part in parts])
        word = str(next(instance.iterancestors()).tag).rpartition(".")[0]
        self.dataset.add(word, text, id=str(instance.tag), within=sentence, where=where)

    def _read_unified(self, instance: Element, where: str) -> None:
        """In the format of Raganato et al. (2017), a <sentence> contains tokens, and each <instance> is a target."""
        tokens = list(next(instance.iterancestors("sentence")).iter("wf", "instance"))
        target_index, texts = tokens.index(instance), [token.text or "" for token in tokens]
        text, span = join_context_parts(
            [" ".join([*texts[:target_index], ""]), texts[target_index], " ".join(["", *texts[target_index + 1 :]])]
        )
        lemma, pos = instance.get("lemma", "").strip(), get_part_of_speech(instance.get("pos", ""))
        if lemma and not pos:
            self.warning_counter.add("had no known part of speech, and formed a word without one", where)
        word = f"{lemma}.{pos}" if lemma and pos else lemma
        self.dataset.add(word, text, id=_get_id(instance), span=span, where=where)


def _get_id(instance: Element) -> str | None:
    id = instance.get("id")
    return id and id.strip()


def _iter_text_fragments(element: Element, tag: str) -> Iterator[str | None]:
    """Yield the text fragments of `element`, with None at the start and end of each `tag` element."""
    yield element.text or ""
    for child in element:
        # After a tag that is never closed, the parser puts the following instances inside this one.
        if child.tag == "instance":
            return
        inner = list(_iter_text_fragments(child, tag))
        yield from [None, *inner, None] if child.tag == tag else inner
        yield child.tail or ""


def _split_at_tag(element: Element, tag: str) -> list[str]:
    """Return the text before, inside and after the first `tag` element, or the whole text if there is none."""
    parts = [""]
    for fragment in _iter_text_fragments(element, tag):
        if fragment is None and len(parts) < 3:
            parts.append("")
        parts[-1] += fragment or ""
    return parts


def join_context_parts(parts: list[str]) -> tuple[str, Span | None]:
    """Return the parts as one line of text, and the span of the middle part."""
    if len(parts) == 1 or not parts[1].strip():
        return " ".join("".join(parts).split()), None
    left, middle, right = (re.sub(r"\s+", " ", part) for part in parts)
    left, middle, right = left.lstrip(), middle.strip(), right.rstrip()
    # Senseval often omits the space next to a <head> tag.
    if left[-1:].isalnum():
        left += " "
    if right[:1].isalnum():
        right = f" {right}"
    return left + middle + right, (len(left), len(left) + len(middle))
