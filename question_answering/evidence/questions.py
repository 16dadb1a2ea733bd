"""What a question's wording says about the form of its answer."""

import re
from dataclasses import dataclass
from typing import Literal

from question_answering.evidence.words import STOP_WORDS

Form = Literal["prose", "choice", "yes_no", "date", "year", "number", "name", "phrase"]

_POLITE = re.compile(
    r"^(?:(?:please|pls|hi|hey|so|and|then|ok(?:ay)?),? )*"
    r"(?:(?:can|could|would) you (?:please )?(?:tell me |find out )?|do you know |tell me (?=wh|how))?",
    re.IGNORECASE,
)
_PROSE = re.compile(
    r"^(?:why|explain|describe|compare|summari[sz]e|outline|discuss|list|give|write|tell me|(?:more )?about|tl;?dr|"
    r"how (?:do|does|did|can|could|should|would|to|is|are|was|were|has|have)\b|what happen|what causes|"
    r"what (?:does|do) (?:\S+ ){1,4}do\b|what did (?:\S+ ){1,3}do (?:to|for|about) |what (?:is|was|went) wrong|"
    r"what(?:'?s| is| was) (?:the (?:(?:significance|importance|impact|legacy|point|purpose) of|deal|story)|so) |"
    r"what (?:is|was|are|were) .* (?-i:like)(?:\W*$| (?:in|under|for|during|before|after|at|when) )|"
    r"what (?:makes|made) (?:\S+ ){1,4}(?:so|different|special)\b|"
    r"what (?:[a-z]+ )?(?:effects?|impact|influence) (?:did|does|do|has|have)\b|"
    r"what (?:[a-z]+ )?role (?:did|does|do|has|have) (?!(?-i:(?:[A-Z]\w+ ){2,3}play in [A-Z]))|"
    r"how come|in what ways|(?:the )?history of|"
    r"(?:can|should) (?:i|we) |what (?:are|were) (?:the |some )?(?:main |key )?(?:side effects|symptoms|benefits|risks|"
    r"effects|steps|features|ways|uses|consequences|results|reasons|goals|aims|problems|criticisms)|"
    r"(?:what|who)(?:'s| is| are| was| were) (?:an? |the )?(?P<subject>[\w.'-]++ ?){1,3}\??$(?<!\bof\?))"
    r"|\b(?:explain|differences? between|pros and cons|advantages|"
    r"overview of|summary of|(?:\d|two|three|some|main) reasons|(?:like|want|wish) to (?:know|hear|learn) (?:more )?about|"
    r"interested in|tell me (?:more )?about|"
    r"and why|causes of|tl;dr)\b|\b(?:vs\.?|versus)\s(?!.*\?)|\btable pls"
    r"|[?,] ?(?:and |if so,? )?(?:why|how(?: so)?)\W*$|^(?:wh|how|is|do|can).*\b(?:and|or) (?:is|are|does|do) (?:it|they)\b"
    r"|^(?:is|are|was|were|does|do|did|can) .*\b(?-i:really|actually)\b"
    r"|^(?:wh|how).*\band (?:when|where|who|how|why|what(?: [a-z]+)?) (?:is|was|did|does|do|are|were|many)\b"
    r"|\b(?:왜\b|설명|비교|차이|요약|정리|어떻게|장단점|이유|원리)|에 대해|^\S+ (?:뭐|무엇|누구)\S*$",
    re.IGNORECASE,
)
_ONE_FACT = re.compile(r"^\w+(?:'s| \w+) (?:.*['’]s? \w|.* (?:of|in|for) |the \w+est |.*\b(?:called|named))")
_AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)"
_ASKING = re.compile(r"\b(?:what|which|who|whom|whose|where|when|how)\b", re.IGNORECASE)
_FORMS: tuple[tuple[Form, str], ...] = (
    ("year", r"\b(?:what|which) year\b|몇 ?년(?:도|에)|연도|년도|해는\W*$"),
    (
        "date",
        r"^when\b|\bwhen\W*$|, when (?:was|did|is)|\b(?:what|which) date\b|^what.*\b(?:birthday|date of)\b|언제|날짜",
    ),
    (
        "number",
        r"\bhow (?:many|much|long|old|tall|high|far|big|large|deep)\b|\bwhat (?:percent\w*|age)\b|몇|얼마",
    ),
    ("number", r"\bwhat (?:is|was) (?:the |its )?(?:\w+ )?(?:population|height|length|price|capacity|area) "),
    ("name", r"^(?:who|whom|where)\b|\b(?:who|whom|where)\W*$|누구|누가|어디"),
)
_FOCUS = (
    (r"^who\b|\bwhom?\W*$", "person"),
    (r"^where\b|\bwhere\W*$", "place"),
    (r"^when\b", "date"),
    (r"\bhow (?:many|much)\b", "number"),
    (r"^how\b", "answer"),
)
_ASKED_FOR = re.compile(
    r"(?i)\b(?:what|which)(?: (?:is|was|are|were) the)?(?: name of the)? ((?:[\w-]+ ){0,4}[\w-]+)"
)
_SIDES = re.compile(
    r"(?i)\b(?:compare|differences? between) ((?:\S+ ){0,7}?\S+) (?:and|with|to) ([^.?,]{2,80})(?:[.?,]|$)"
    r"|^(?!.* vs\b.* vs\b)((?:\S+ ){0,3}?\S+) (?:vs\.?|versus) ([^.?,:]{2,60})(?:[.?,:]|$)"
    r"|^(\S{1,30}?)(?:와|과|이랑|랑) (\S{1,30}?)[의을를]? (?:차이|비교)"
)
_KINDS = (["type"], ["kind"], ["sort"], ["place"], ["date"], ["country"])
_SMALL = r"(?:of|the|a|an|in|on|at|to|for|from|with|and|de|la|le|van|von|der|du|di|da|del|al|ul|bin|v\.|&)"
_PART = r"(?:[\"“][^\"”]+[\"”]|[A-ZÀ-ÞĀ-Ž\d](?:(?!['’]s [a-z])[^\s,?]){0,40})"
TITLE = rf"{_PART}(?:(?:, | (?:{_SMALL} ){{0,2}}){_PART}| \([^()]*\)){{0,20}}"

# Nouns for someone known by their tie to something else: a maker, a holder of office, a relative.
ROLE = (
    r"(?!number|order|matter|power|water|border|colou?r|chapter|cent[er]{2}|diameter|weather|answer|river|summer|winter)"
    r"(?!older|elder|higher|larger|bigger|longer|lower|better|greater|smaller|younger|former|other|later|major|minor|senior|junior|list)"
    r"(?:[a-z]{2,}(?:er|or|ist)|wife|husband|spouse|son|child|architect|president|coach|captain|head|star|king|queen)"
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    form: Form
    subjects: tuple[str, ...] = ()  # the two things that it sets side by side

    @property
    def is_open(self) -> bool:
        """Its answer is a short phrase that the question does not offer."""
        return self.form not in ("prose", "choice", "yes_no")

    @property
    def focus(self) -> str:
        """The kind of thing asked for, in the question's own words: "city", "type of media"."""
        for pattern, kind in _FOCUS:
            if re.search(pattern, self.text, re.IGNORECASE):
                return kind
        asked = _ASKED_FOR.search(self.text) if self.form != "yes_no" else None
        words: list[str] = []
        for word in asked[1].split() if asked else ():
            verb = bool(words) and re.search(r"(?:ed|ing|ly)$|^(?:wrote|won|made|led|came)$", word)
            if (word in STOP_WORDS or verb) and not (word == "of" and words[-1:] in _KINDS):
                break
            words.append(word)
        return " ".join(words).removesuffix(" of") or "answer"

    @property
    def asks_several(self) -> bool:
        return self.is_open and bool(re.match(r"(?i)wh(?:ich|at)\b", self.text)) and self.focus.endswith("s")

    def wants_names_for(self, value: str) -> bool:
        """The value only describes a list: "several new drugs" for "Which drugs were tested?"."""
        is_which = self.text.lower().startswith("which")
        return is_which and self.asks_several and value.islower() and value.endswith(self.focus)


def parse(text: str) -> Question:
    core = _POLITE.sub("", " ".join(text.split()))
    # "Rome was strong at first. Why did it fall?" asks with its last sentence.
    *earlier, last = re.split(r"(?<=[a-z]{3})[.!] (?=[Ww]h|[Hh]ow)", core)
    prose = _PROSE.search(core) or (_PROSE.search(last) if earlier else None)
    if prose and not (prose["subject"] and _ONE_FACT.match(core)):
        return Question(text, "prose")
    closed = re.match(rf"{_AUXILIARY}\b", core, re.IGNORECASE)
    if (closed or _ASKING.search(core) or "," in core) and (options := _options(core, bool(closed))):
        return Question(text, "choice", options)
    if closed and not re.search(r"\b(?:what|which|whom?)\b[^,]{0,25}\?$", core):
        return Question(text, "yes_no", _pair(core))
    forms = [form for form, pattern in _FORMS if re.search(pattern, core, re.IGNORECASE)]
    shared = re.search(r"\b(?:both|in common|shared?|apart|than)\b", core)
    return Question(text, forms[0] if forms else "phrase", _pair(core) if shared else ())


def sides_of(request: str) -> tuple[str, ...]:
    """The two things that a request for an explanation compares, if it does."""
    if not (found := _SIDES.search(request)):
        return ()
    one, other = filter(None, found.groups())
    # In "static and kinetic friction", the noun belongs to both.
    shared = other.partition(" ")[2] if " " not in one and one.islower() else ""
    return f"{one} {shared}".strip(), other


def _options(question: str, closed: bool) -> tuple[str, ...]:
    """The A and B of "..., A or B?" and of "Was A or B first?"."""
    question = question.rstrip("? ").replace(", or ", " or ")
    if listed := re.fullmatch(
        r"[^,:]+[,:] (?!or )((?:\S+ ){0,11}\S+) or ([^,]+|[^,]+, [A-Z][^,]*)(?:, [a-z].*)?", question
    ):
        both = listed[1], listed[2]
        clauses = any(re.search(rf"\b(?:{_AUXILIARY}|who|which|what)\b", option) for option in both)
        if not clauses and re.search(
            r"(?i)\b(?:which|who|what)\b", question.replace(":", ",").partition(",")[0]
        ):
            return both
    body = question.partition(" ")[2]
    named = re.search(rf"({TITLE}) or (?:[a-z]+ ){{0,2}}?({TITLE})", body)
    if named and (closed or re.match(r"(?i)wh(?:o|ich)|between|of|out", question)):
        return named[1], named[2]
    common = re.search(r"([\w-]+) or (?:an? |the )?([\w-]+)$", question)
    return (common[1], common[2]) if common and closed and common[2] != "not" else ()


def _pair(question: str) -> tuple[str, ...]:
    """The A and B of "Are A and B both...?" and of "Is A the same ... as B?"."""
    body = question.partition(" ")[2]
    for joint in (
        r",? and ",
        r" (?:\w+ ){1,4}same (?:\w+ ){1,3}as ",
        r" (?:\w+ ){0,2}(?:than|before|after) ",
    ):
        if named := re.search(rf"({TITLE}){joint}(?:[a-z]+ ){{0,4}}?({TITLE})", body):
            return named[1], named[2]
    return ()
