"""What is wanted from each file, and the words by which a document gives it."""

import re
from dataclasses import dataclass

from question_answering.evidence.passages import Passage
from question_answering.evidence.words import KIN, language_of, terms
from question_answering.tools.english import in_english, model_knows

# What people compare papers by: (name, how it is asked for, how papers put it, whether it takes a sentence)
_COMMON = (
    (
        "dataset",
        r"data ?sets?|corp(?:us|ora)|benchmarks?|데이터 ?[셋세]트?",
        "dataset corpus benchmark 데이터셋 말뭉치",
        False,
    ),
    (
        "evaluation metric",
        r"(?:evaluation )?(?:metric|measure)s?|(?:평가 ?)?지표",
        "metric measured accuracy precision score 지표 정확도",
        False,
    ),
    (
        "sample size",
        r"sample sizes?|participants|표본 ?(?:수|크기)?",
        "sample participants respondents patients recruited 표본 참가자",
        False,
    ),
    ("method", r"method(?:s|ology)?|approach(?:es)?|방법론?|기법", "method approach propose 방법 제안", True),
    (
        "main result",
        r"(?:main |key )?(?:results?|findings?|conclusions?)|(?:주요 )?(?:결과|결론)",
        "results found show achieves conclude 결과 결론",
        True,
    ),
    (
        "limitation",
        r"(?:main )?(?:limitations?|weakness(?:es)?)|한계점?",
        "limitation limited fail drawback 한계",
        True,
    ),
    (
        "contribution",
        r"(?:main |key )?contributions?|기여점?",
        "contribution propose introduce 기여 제안",
        True,
    ),
    (
        "aim",
        r"aims?|goals?|purpose|objectives?|(?:연구 )?목[적표]",
        "aim goal purpose objective investigate 목적 목표",
        True,
    ),
)


@dataclass(frozen=True, slots=True)
class Aspect:
    name: str
    wordings: tuple[frozenset[str], ...]  # the terms of each way to say it, the user's own first
    hints: frozenset[str] = frozenset()
    is_prose: bool = False

    def fit(self, passage: Passage) -> float:
        """Above 0 if the passage speaks of it. Names and figures are what a short answer is made of."""
        said = passage.terms.union(*(KIN.get(term, ()) for term in passage.terms))
        share = max((len(words & said) / len(words) for words in self.wordings if words), default=0)
        hinted = len(self.hints & said)
        under_heading = any(words and words <= set(terms(passage.heading)) for words in self.wordings)
        is_row = "; " in passage.text and ": " in passage.text
        if share <= 0.5 and not under_heading and (is_row or not hinted):
            return 0
        if self.is_prose:
            return max(share, 0.5) + 0.3 * min(hinted, 2) + 1.2 * under_heading
        specifics = len(re.findall(r"(?<=[ (])[A-Z]\w*[A-Z\d]|(?<= )\d", passage.text)) if share == 1 else 0
        return max(share, 0.5) + 0.6 * min(hinted, 2) + 0.3 * under_heading + 0.15 * min(specifics, 4)

    def is_beside(self, phrase: str, sentence: str) -> bool:
        """Whether the sentence ties the phrase to this aspect. A small model would take any name in it."""
        own = self.hints.union(*self.wordings)
        own = own.union(*(KIN.get(term, ()) for term in own))
        before, _, after = sentence.partition(phrase)
        near = [*terms(before)[-2:], *terms(phrase), *terms(after)[:2]]
        return not own.isdisjoint(near) or own.isdisjoint(terms(sentence))


def aspect_for(words: str) -> Aspect:
    own = frozenset(terms(words))
    for name, asked, hints, is_prose in _COMMON:
        if re.fullmatch(asked, words, re.IGNORECASE):
            return Aspect(name, (own, frozenset(terms(name))), frozenset(terms(hints)), is_prose)
    language = language_of(words)
    english = in_english(words, "documents")[0] if language != "en" and model_knows(language) else words
    return Aspect(words, (own, frozenset(terms(english))))
