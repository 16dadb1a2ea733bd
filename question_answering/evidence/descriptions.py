"""Things that a question describes but does not name: "the author of Emma", "the town where Ivy Chen was born"."""

import re

from question_answering.evidence.questions import ROLE, TITLE
from question_answering.evidence.words import NATIONALITY, keywords

_NAMED = rf"(?:#E\d|(?<!\w)(?!(?<=the )(?:{NATIONALITY.pattern}) [a-z]){TITLE})"
_PLACE = r"(?:birthplace|birth (?:place|city|country)|place of (?:birth|death)|home ?town|capital|headquarters|location)"
_OWNED = re.compile(
    rf"\b[Tt]he (?:{ROLE}|{_PLACE}) of (?:the )?(?:[a-z]+ )?{_NAMED}"
    rf"|(?<= ){_NAMED} ?['’]s (?:{ROLE}|{_PLACE})\b(?!-)"
)
_CLAUSE = re.compile(
    r"\b[Tt]he (?:(?!(?:the|of|in|is|was) )[\w-]+ ){0,2}?[a-z]+ "
    r"(?:that|where|who|whose|(?:[a-z]{2,4} )?(?:which|whom)"
    r"|(?!during)[a-z]{3,}ing(?= (?:the |[A-Z#]))|[a-z]{3,}ed (?:by|in|at|on|after)) "
)
_PERSON = re.compile(rf"\b(?:{ROLE}|person|man|woman|actress|who|whom)\b")


def innermost(question: str) -> list[str]:
    """The description to solve first. Where a clause ends is not certain, so there may be several readings."""
    for owned in _OWNED.finditer(question):
        text = re.sub(r"^([Tt]he .*[^)])['’]s$", r"\1", owned[0])
        if _is_a_step(text, question):
            return [text]
    for clause in reversed(list(_CLAUSE.finditer(question))):
        if not (name := re.compile(_NAMED).search(question, clause.end())):
            continue
        # In "the town where Ivy Chen ...", the clause still lacks its verb.
        lacks_verb = name.start() == clause.end() and re.search(r"(?:that|where|which|whom) $", clause[0])
        ends = [word.end() for word in re.finditer(r"\w[^\s,?]*", question) if word.end() >= name.end()]
        readings = [
            question[clause.start() : end]
            for end in ends[bool(lacks_verb) :]
            if not re.match(r" [A-Z]", question[end:])
        ]
        if steps := [text for text in readings if _is_a_step(text, question)]:
            return steps
    return []


def _is_a_step(description: str, question: str) -> bool:
    """The question asks something about it, and not just who or what it is."""
    before = question.partition(description)[0]
    rest = question.replace(description, "")
    return (
        not re.fullmatch(
            r"(?i)(?:who|what|which)(?: is| was| are| were|['’]s) (?:the name of )?|.* as ", before
        )
        and bool(re.search(r"(?i)\b(?:wh[a-z]{1,3}|how)\b|^(?:is|was|are|were|do|does|did|has) ", rest))
        and "what" not in description.split()
        and bool(set(keywords(rest)) - {"name"})
    )


def asking_for(description: str) -> str:
    text = re.sub(r"^The(?= [a-z])", "the", description)
    noun = (
        re.split(r" (?:of|that|where|which) |(?<=who) ", text)[0]
        if text.startswith("the ")
        else text.split()[-1]
    )
    return f"{'Who' if _PERSON.search(noun) else 'What'} is {text}?"
