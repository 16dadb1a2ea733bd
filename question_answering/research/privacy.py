"""The one gate to outside services. Every call of a tool is put to it first, and it trusts no model."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from question_answering.answers.answer import citations_in, without_marks
from question_answering.answers.claims import claims_in
from question_answering.evidence.passages import Passage, sentences
from question_answering.evidence.source import Findings
from question_answering.evidence.words import terms, tokens_in
from question_answering.request import CHECK_COMMAND, ON_FILES, SEARCH_COMMAND, Request, Task
from question_answering.traits import Traits

ADDRESS = re.compile(r"https?://[^\s<>\"]+[^\s<>\".,;:!?\]]")
QUERY_WORDS, QUERY_TOKENS = 32, 80  # the second bounds scripts that have no spaces
WORDS_OF_PASTED_TEXT = 20
_RECALLED = 8  # messages; more than any prompt that leads to a query is shown
_SET_OFF = re.compile(r"\n|[:：]\s*(?:\S+\s+){4}|[\"“「](?:[^\s\"”」]+\s+){5}")
_APPROVAL = re.compile(rf"{SEARCH_COMMAND}\[([^\[\]\n]*)\]")


def approval_of(queries: Sequence[str]) -> str:
    """The message with which the user lets a check send these queries."""
    return f"{CHECK_COMMAND}{SEARCH_COMMAND}[{'; '.join(queries)}]"


def approved_in(message: str) -> tuple[list[str], str]:
    """The queries at the very start of a message to be checked, and the rest of it."""
    if not (found := _APPROVAL.match(message)):
        return [], message
    queries = dict.fromkeys(query.strip() for query in found[1].split(";"))
    return [query for query in queries if query], message[found.end() :].strip()


def may_hold_pasted_text(message: str) -> bool:
    """By layout alone: several lines, a long passage after a colon or in quotes, or more than a short question."""
    text = ADDRESS.sub("", message).strip()
    has_more = len(sentences(text)) > 1 and len(text.split()) > 12
    return bool(_SET_OFF.search(text)) or has_more or not _is_short(text, QUERY_WORDS)


def _is_short(text: str, words: int) -> bool:
    return len(text.split()) <= words and tokens_in(text) <= QUERY_TOKENS


@dataclass(slots=True)
class Gate:
    request: Request
    shares_files: bool = False  # the user has allowed it
    _typed: set[str] = field(default_factory=set)  # in a question for outside sources, so free to be searched
    _drafts: set[str] = field(default_factory=set)  # of the user's own text in earlier turns
    _files: set[str] = field(default_factory=set)
    _confided: set[str] = field(default_factory=set)  # by the user's own tools: for none of ours outside

    _is_answered_at_home: bool = False

    def __post_init__(self) -> None:
        self._typed.update(_words(self.request.message))

    def allows(self, traits: Traits, text: str) -> bool:
        if not traits.outside:
            return True
        if self.request.task is Task.CHECK:  # whatever else is allowed, a draft stays here
            return traits.searches and text in approved_in(self.request.message)[0]
        request, words = self.request, _words(text) - self._typed
        is_pasted = may_hold_pasted_text(request.message) and not request.insists
        # "Save this note: …" asks for a whole text to be sent, to a tool that the user set up.
        is_handed_over = request.task is Task.OPERATE and not traits.built_in
        # The user's own calculator or file reader is there for such requests, unless we have read their files.
        is_its_job = not traits.built_in and request.task in ON_FILES | {Task.CALCULATE} and not self._files
        is_open = request.may_leave and (self.shares_files or not self._is_answered_at_home)
        is_short = _is_short(ADDRESS.sub("", text), WORDS_OF_PASTED_TEXT if is_pasted else QUERY_WORDS)
        if not (is_handed_over or ((is_open or is_its_job) and is_short)):
            return False
        from_files = words & self._files or (traits.built_in and words & self._confided)
        return (is_handed_over or not words & self._drafts) and (self.shares_files or not from_files)

    def close(self) -> None:
        """The user's own files speak to the question, so it is their business and not a public one."""
        self._is_answered_at_home = True

    def read(self, passages: Iterable[Passage]) -> None:
        """The model has read these, so their words may turn up in what it writes next."""
        for passage in passages:
            if passage.source.private:
                self._files.update(_words(f"{passage.source.title} {passage.text}"))

    def derived(self, text: str, origin: str) -> None:
        """What was made from guarded words, such as their translation, is guarded like them."""
        for guarded in (self._drafts, self._files, self._confided):
            if (_words(origin) - self._typed) & guarded:
                guarded.update(_words(text))

    def returned(self, traits: Traits, asked: str, findings: Findings) -> None:
        computed = f"{findings.value or ''} {findings.report or ''} {findings.working}"
        self.derived(computed, asked)
        if not traits.built_in:
            self._confided.update(_words(" ".join([computed, *(source.text for source in findings.sources)])))
        elif traits.alongside or any(source.private for source in findings.sources):
            self._files.update(_words(computed))

    def recall(
        self, history: Sequence[BaseMessage], is_public: Callable[[str], bool], *, has_own_tools: bool
    ) -> None:
        """An earlier turn is private, unless it cites public sources or only asked a short public question."""
        was_public = False
        for message in history[-_RECALLED:]:
            cited = citations_in(message)
            # What the user's own tools return has no address and no date.
            from_tools = [c.get("quote", "") for c in cited if not c.get("url") and not c.get("retrieved")]
            from_files = [f"{c['title']} {c['quote']}" for c in cited if c.get("private")]
            if message.type == "human":
                was_public = not message.text.startswith(CHECK_COMMAND.strip()) and is_public(message.text)
                (self._typed if was_public else self._drafts).update(_words(message.text))
            elif checked := claims_in(message.text):  # it repeats the draft, whatever it cites
                quoted = _words(" ".join(c.get("quote", "") for c in cited))
                self._drafts.update(_words(message.text) - quoted, *(_words(text) for _, _, text in checked))
                self._files.update(_words(" ".join(from_files)))
            elif from_files:
                self._files.update(_words(" ".join([message.text, *from_files])))
            elif from_tools or (has_own_tools and not cited):
                self._confided.update(_words(" ".join([message.text, *from_tools])))
            elif cited or was_public:
                self._typed.update(_words(message.text) - self._files - (set() if cited else self._drafts))
            else:
                self._drafts.update(_words(message.text))


def _words(text: str) -> set[str]:
    """With 91,000 as 91000 too. A citation mark is no word."""
    text = without_marks(text)
    return {*terms(text), *terms(text.replace(",", ""))}
