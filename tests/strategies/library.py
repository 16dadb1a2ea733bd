"""A few invented articles behind a retriever, and a way to ask about them."""

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

from question_answering import Options, load_agent
from question_answering.callbacks import EventHandler
from question_answering.evidence.source import Findings
from question_answering.evidence.words import terms
from question_answering.traits import Traits, make_tool
from tests.scripted import ScriptedModel, finishes

ARTICLES = {
    "Lantern Bridge": "The Lantern Bridge crosses the Velda. It was designed by Mira Kovac and opened in 1931.",
    "Mira Kovac": "Mira Kovac (born 4 June 1890) was an engineer. She was born in Porto and studied in Ghent.",
    "Iron Gate": "The Iron Gate is a viaduct designed by Paul Enders. It opened in 1904 and is 480 metres long.",
    "Paul Enders": "Paul Enders (born 9 March 1851) was an architect from Ulm.",
}
WHO = "Who designed the Lantern Bridge?"
DESIGNED = finishes("Mira Kovac", "The Lantern Bridge was designed by Mira Kovac.")


def searcher(name, reply, **traits):
    def search(query: str) -> Findings:
        """Search."""
        return reply(query)

    return make_tool(name, search, Traits(**{"searches": True, "takes_request": True} | traits))


class Library(BaseRetriever):
    """Returns the one best article, so that a second fact takes a second search."""

    articles: dict[str, str] = Field(default_factory=lambda: ARTICLES)
    queries: list[str] = Field(default_factory=list)

    def _get_relevant_documents(self, query, **kwargs):
        self.queries.append(query)
        words = set(terms(query))
        title = max(self.articles, key=lambda title: len(words & set(terms(title))))
        found = words & set(terms(title))
        return (
            [Document(self.articles[title], metadata={"title": title, "source": "library"})] if found else []
        )


def ask(question, script, strategy="zero-shot-react", *, tools=None, names=(), history=(), **options):
    """The result, with the run's events and the model beside it."""
    llm, events = script if isinstance(script, ScriptedModel) else ScriptedModel(script=script), []
    agent = load_agent(llm, names, strategy, extra_tools=[Library()] if tools is None else tools)
    config = {"callbacks": [EventHandler(events.append)], "configurable": {"options": Options(**options)}}
    result = agent.invoke({"input": question, "chat_history": list(history)}, config)
    assert "".join(event.text for event in events if event.kind == "answer_text") == result["output"]
    started, finished = (
        {e.id for e in events if e.kind == kind} for kind in ("step_started", "step_finished")
    )
    assert started == finished and events[-1].kind == "finished"
    return {**result, "events": events, "llm": llm, "inputs": [step["input"] for step in result["steps"]]}
