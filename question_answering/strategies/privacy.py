"""Which words must stay on this computer. Every call of a tool is put to the guard first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from question_answering.evidence.passages import Passage
from question_answering.evidence.source import Findings
from question_answering.evidence.words import terms
from question_answering.strategies.answer import citations_in, without_marks
from question_answering.traits import Traits


@dataclass(slots=True)
class Guard:
    _typed: set[str] = field(default_factory=set)  # by the user, so free to be searched
    _private: set[str] = field(default_factory=set)  # of files: for no tool outside
    _confided: set[str] = field(default_factory=set)  # by the user's own tools: for none of ours outside

    def allows(self, traits: Traits, text: str) -> bool:
        words = _words(text) - self._typed
        return not (
            traits.outside and (words & self._private or (traits.built_in and words & self._confided))
        )

    def typed(self, text: str) -> None:
        self._typed.update(_words(text))

    def keep(self, text: str) -> None:
        self._private.update(_words(text))

    def read(self, passages: Iterable[Passage]) -> None:
        """The model has read these, so their words may turn up in what it writes next."""
        for passage in passages:
            if passage.source.private:
                self.keep(f"{passage.source.title} {passage.text}")

    def derived(self, text: str, origin: str) -> None:
        """What was made from guarded words, such as their translation, is guarded like them."""
        for guarded in (self._private, self._confided):
            if (_words(origin) - self._typed) & guarded:
                guarded.update(_words(text))

    def returned(self, traits: Traits, asked: str, findings: Findings) -> None:
        computed = f"{findings.value or ''} {findings.report or ''}"
        self.derived(computed, asked)
        if not traits.built_in:
            self._confided.update(_words(" ".join([computed, *(source.text for source in findings.sources)])))
        elif traits.alongside or any(source.private for source in findings.sources):
            self.keep(computed)

    def recall(self, history: Sequence[BaseMessage], tools: Sequence[Traits]) -> None:
        """Earlier answers quote files and tools. A summary or an uncited reply may repeat either."""
        has_files = any(traits.alongside for traits in tools)
        has_own_tools = not all(traits.built_in for traits in tools)
        for message in history:
            cited = citations_in(message)
            uncited = message.type != "human" and not cited
            # What the user's own tools return has no address and no date.
            from_tools = [c.get("quote", "") for c in cited if not c.get("url") and not c.get("retrieved")]
            if from_tools or (uncited and has_own_tools):
                self._confided.update(_words(" ".join(from_tools or [message.text])))
            from_files = [f"{c['title']} {c['quote']}" for c in cited if c.get("private")]
            if from_files or (uncited and (has_files or self._private)):
                self.keep(" ".join([message.text, *from_files]))


def _words(text: str) -> set[str]:
    """With 91,000 as 91000 too. A citation mark is no word."""
    text = without_marks(text)
    return {*terms(text), *terms(text.replace(",", ""))}
