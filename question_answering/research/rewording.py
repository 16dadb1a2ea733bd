"""Other words for a question whose own found too little: plain English, a likely article, and a guess at the answer."""

from collections.abc import Sequence

from question_answering.asking import Lines
from question_answering.errors import MalformedReply
from question_answering.evidence.words import mentions, terms
from question_answering.prompts.research import RECALLER
from question_answering.prompts.understanding import TRANSLATOR
from question_answering.request import Form, Request
from question_answering.research.toolbox import Toolbox

_LATIN_LINE = Lines((r"[ -~À-ž]{1,280}",))
_RECALLED = (r"Question: [^\n]{1,200}", r"Article: [^\n(,]{1,50}", r"Gist: [^\n]{1,160}")


def reword(toolbox: Toolbox, request: Request) -> str:
    """Note the new wording once. Returns a query to try, if there is a new one."""
    run, notebook = toolbox.run, toolbox.notebook
    if notebook.is_reworded or not run.model_writes(request.language):
        return ""
    notebook.is_reworded = True
    try:
        if request.language == "en":
            lines = _RECALLED[: 2 if request.form in (Form.PHRASE, Form.VERDICT) else 3]
            recalled = run.model.ask(RECALLER, request.query, Lines(lines, len(lines)), max_tokens=300).text
            question, query, notebook.gist, *_ = (
                *(line.partition(": ")[2] for line in recalled.split("\n")),
                "",
            )
            question = question if _keeps_to(request.query, question) else ""
        else:
            names = [name for seen in notebook.observations.values() for name in seen.findings.in_english]
            question = query = _in_english(toolbox, request.query, names)
    except MalformedReply:  # it can still be searched in its own words
        return ""
    toolbox.gate.derived(f"{question} {query} {notebook.gist}", request.query)
    notebook.reworded = question
    return query


def _keeps_to(asked: str, question: str) -> bool:
    words = set(terms(question))
    return len(words & set(terms(asked))) >= 0.4 * len(words)


def _in_english(toolbox: Toolbox, query: str, names: Sequence[tuple[str, str]]) -> str:
    """A small model swaps a name that it does not know for one that it does, so it is given Wikipedia's."""
    known = []
    for own, english in sorted(names, key=lambda name: -len(name[0])):
        if own in query:
            query = query.replace(own, english)
            known.append(english)
    translated = toolbox.run.model.ask(TRANSLATOR, query, _LATIN_LINE, max_tokens=300).text.strip()
    return " ".join([*(name for name in known if not mentions(translated, name)), translated])
