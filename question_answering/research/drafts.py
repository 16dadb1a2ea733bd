"""The text that is to be checked: where it is, and its claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from question_answering.answers.answer import without_marks
from question_answering.answers.claims import claims_in
from question_answering.asking import OneOf
from question_answering.evidence.passages import points_back, sentence_ends
from question_answering.evidence.words import keywords, mentions, names, terms
from question_answering.files.index import File
from question_answering.prompts.jobs import CLAIM, DRAFT_FINDER, LAST_MESSAGE, LAST_REPLY, OTHER, SORTER
from question_answering.request import CHECK_COMMAND
from question_answering.run import current_run

_QUERY_WORDS, _QUERY_CHARS, _CHOICES = 6, 80, 30
_BULLET = re.compile(r"^\s*(?:[-*•·>|]|\d{1,3}[.)])\s+")
_HEADING = re.compile("#+ ")
_WRAPPED = re.compile(r"(?m)^(?!#)(.*[^.!?:\s]) *\n(?=[a-z])")
_SMALL_START = re.compile(r"(?:(?<=[\w)]{2}[.!?] )|(?<=\? ))(?<!etc\. )[a-z]")
_COLON = re.compile(r"[:：]\s+| [-–—] ")


@dataclass(frozen=True, slots=True)
class Claim:
    number: int
    text: str
    subject: str = ""  # the earlier sentence that names what "it" or "she" is

    @property
    def in_context(self) -> str:
        return f"{self.subject} {self.text}".strip()

    @property
    def query(self) -> str:
        """Names come first. Figures stay here: they are the most private part, and may be the wrong one."""
        named = keywords(" ".join(names(self.subject)[:1] + names(self.text)))
        words = [word for word in dict.fromkeys([*named, *keywords(self.text)]) if not word[:1].isdigit()]
        return " ".join(word for word in words[:_QUERY_WORDS] if len(word) > 1 or not word.isascii())[
            :_QUERY_CHARS
        ].strip()


def numbered(sentences: Sequence[str]) -> list[Claim]:
    claims: list[Claim] = []
    for text in sentences:
        subject = (claims[-1].subject or claims[-1].text) if claims and points_back(text) else ""
        claims.append(Claim(len(claims) + 1, text, subject))
    return claims


def sentences_of(text: str) -> list[str]:
    """Without headings, bullets, or the quotation marks around a pasted text."""
    lines = (
        _BULLET.sub("", line) for line in _WRAPPED.sub(r"\1 ", text).splitlines() if not _HEADING.match(line)
    )
    found = (_unquoted(" ".join(part.split())) for line in lines for part in _cut(line.replace("**", "")))
    return list(dict.fromkeys(sentence for sentence in found if terms(sentence)))


def _cut(line: str) -> Iterator[str]:
    ends = sentence_ends(_SMALL_START.sub(lambda letter: letter[0].upper(), line))
    return (line[start:end] for start, end in pairwise([0, *ends, len(line)]))


def _unquoted(sentence: str) -> str:
    is_odd = len(re.findall('["“”]', sentence)) % 2
    return sentence.strip('"“”') if is_odd or re.fullmatch('["“][^"“”]*["”]', sentence) else sentence


def is_claim(sentence: str) -> bool:
    """A question is none, unless a figure suggests one with "right?" after it."""
    if sentence.endswith(("?", "？")) and not any(map(str.isdigit, sentence)):
        return False
    prompt = f"Sentence: {sentence[:400]}\nLabel?"
    return current_run().model.ask(SORTER, prompt, OneOf((CLAIM, OTHER))).text == CLAIM


def without_instruction(message: str) -> tuple[list[str], list[str]]:
    """The text, and those sentences around it that only the model takes to be no part of it."""
    sentences, around = sentences_of(message), list[str]()
    while sentences:
        head, *rest = _COLON.split(sentences[0], maxsplit=1)
        if is_claim(head):
            break
        sentences[:1] = map(_unquoted, rest)
        around += [] if rest else [head]
    while len(sentences) > 1 and not is_claim(sentences[-1]):
        around.append(sentences.pop())
    return sentences, [sentence for sentence in around if sentence[-1] not in "?？:："]


def find_draft(message: str, files: Sequence[File]) -> File | str:
    """For a message that holds no text of its own: a file, the text of an earlier turn, or nothing."""
    run = current_run()
    attached = {path.absolute() for path in run.options.attached}
    choices: dict[str, File | str] = {
        file.name: file for file in files if file.path in attached or mentions(message, file.path.name)
    }
    if not attached:
        said = {turn.type: turn.text.removeprefix(CHECK_COMMAND) for turn in run.history}
        if not choices:
            choices = {file.name: file for file in files[-_CHOICES:] if not file.columns}
        if checked := claims_in(said.get("ai", "")):
            choices[LAST_MESSAGE] = "\n".join(claim for _, _, claim in checked)
        elif "ai" in said:
            choices |= {LAST_MESSAGE: said.get("human", ""), LAST_REPLY: without_marks(said["ai"])}
    if not choices:
        return ""
    prompt = f"Texts: {'; '.join(choices)}\nRequest: {message[:400]}"
    return choices[run.model.ask(DRAFT_FINDER, prompt, OneOf(tuple(choices))).text]
