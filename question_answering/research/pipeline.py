"""One question from start to finish, whatever the strategy: understand it, research it, answer, and end honestly."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool

from question_answering.answers.about_app import FILES, describe, topic_of
from question_answering.answers.answer import Answer, citations_in
from question_answering.answers.chat import chat
from question_answering.answers.fact import quote, show_computed, state
from question_answering.answers.prose import write
from question_answering.answers.rework import list_references, rework
from question_answering.answers.summary import summarise
from question_answering.errors import MalformedReply, OutOfBudget, Stopped
from question_answering.events import Progress, Step
from question_answering.evidence.disagreement import rival_figures
from question_answering.evidence.facts import Fact, read, worth_reading
from question_answering.evidence.ranking import PLAIN, reading_budget
from question_answering.evidence.words import language_of
from question_answering.messages import say
from question_answering.request import OWN_TEXT, Form, Request, Task
from question_answering.research.concluding import add_caveats, admit, offer_search
from question_answering.research.jobs import Job
from question_answering.research.notebook import Call, Section
from question_answering.research.privacy import ADDRESS, Gate
from question_answering.research.routing import first_tool
from question_answering.research.searching import rank
from question_answering.research.toolbox import Toolbox
from question_answering.research.understanding import Setting, is_public, understand
from question_answering.run import Run
from question_answering.traits import traits_of

Strategy = Callable[[Request, Toolbox, BaseTool], Iterator[Fact | Section]]


@dataclass(frozen=True, slots=True)
class Pipeline:
    strategy: Strategy
    job_for: Callable[[Request, Mapping[str, BaseTool]], Job | None]
    tools: Mapping[str, BaseTool]
    max_steps: int
    model_name: str

    def answer(self, run: Run) -> tuple[Answer, list[Step]]:
        # Until it is understood, a message is only talk, and nothing of it may leave.
        run.request = Request(run.question, Task.CHAT, run.question, language_of(run.question))
        answer, toolbox = Answer(run.emit), Toolbox(self.tools, run, self.max_steps, Gate(run.request))
        ending, history = "", run.history
        try:
            run.emit(Progress(say("Reading the question")))
            run.request = request = understand(run.question, self._setting(history))
            toolbox.gate = Gate(request, run.options.share_documents)
            if job := self.job_for(request, self.tools):
                self._recall(run, toolbox.gate, history)
                for part in job(request, toolbox):
                    part(answer)
            elif not self._reply_directly(answer, request, toolbox, history):
                self._recall(run, toolbox.gate, history)
                ending = self._research(answer, request, toolbox, history)
        except Stopped:
            ending = say("Stopped.")
        except (OutOfBudget, MalformedReply) as error:
            if isinstance(error, MalformedReply) and not toolbox.notebook.steps:
                raise
            ending = _why_cut_short(error)
        if ending or run.options.stop.is_set():
            for seen in toolbox.notebook.computed if not answer.text else ():
                show_computed(answer, seen.findings)
            answer.status = "cut_short"
            answer.remarks.append(ending or say("Stopped."))
        if run.judges.lacking and toolbox.notebook.evidence.sources:
            answer.remarks.append(
                say("Some of the models that pick and check sources are not downloaded yet.")
            )
        offer_search(answer, run.request, toolbox)
        add_caveats(answer, toolbox.notebook)
        return answer, toolbox.notebook.steps

    def _setting(self, history: Sequence[BaseMessage]) -> Setting:
        traits = [traits_of(tool) for tool in self.tools.values()]
        return Setting(history, any(t.alongside for t in traits), any(t.outside for t in traits))

    def _recall(self, run: Run, gate: Gate, history: Sequence[BaseMessage]) -> None:
        """Note which addresses may be opened, and which words of the conversation must stay here."""
        for text in [run.question, *(turn.text for turn in history if turn.type == "human")]:
            run.known_urls.update(
                url[:-1] if url.count(")") > url.count("(") else url for url in ADDRESS.findall(text)
            )
        run.known_urls.update(c["url"] for turn in history for c in citations_in(turn) if c.get("url"))
        traits = [traits_of(tool) for tool in self.tools.values()]
        if any(t.outside and (gate.request.may_leave or not t.built_in) for t in traits):
            gate.recall(history, is_public, has_own_tools=not all(t.built_in for t in traits))

    def _reply_directly(
        self, answer: Answer, request: Request, toolbox: Toolbox, history: Sequence[BaseMessage]
    ) -> bool:
        """Answer what needs no research. Returns whether that was so."""
        task, can_write = request.task, toolbox.run.model_writes(request.language)
        if task is Task.REFERENCES:
            list_references(answer, request, history)
        elif task is Task.REWORK and history and citations_in(history[-1]) and can_write:
            rework(answer, request, history[-1])
        elif task in OWN_TEXT | {Task.REWORK, Task.CHAT}:
            chat(answer, request, history)
        elif task is Task.APP:
            topic, files = topic_of(request.message), self.tools.get("documents")
            listed = (
                toolbox.call(Call.of(files, request.message)).findings.report
                if files and topic == FILES
                else ""
            )
            answer.paragraph(listed or describe(topic, self.tools, self.model_name))
        else:
            return False
        return True

    def _research(
        self, answer: Answer, request: Request, toolbox: Toolbox, history: Sequence[BaseMessage]
    ) -> str:
        """Returns why it was cut short, if it was."""
        run, notebook, fact, ending = toolbox.run, toolbox.notebook, None, ""
        reserve = min(run.seconds_left / 4, 20)
        tool = first_tool(request, self.tools)
        results = self.strategy(request, toolbox, tool) if tool else iter(())
        try:
            while True:
                with _holding_back(run, reserve):
                    found = next(results, None)
                if not isinstance(found, Section):
                    fact = found
                    break
                if request.task is Task.SUMMARY:
                    summarise(answer, request, found.notes)
                else:
                    write(answer, request, found.request, found.notes, notebook.evidence.passages)
        except (OutOfBudget, MalformedReply) as error:
            if isinstance(error, MalformedReply) and not notebook.steps:
                raise
            ending = _why_cut_short(error)
            fact = None if answer.text else _last_reading(answer, request, toolbox)
        if fact and fact.is_sure:
            state(answer, fact, rival_figures(request.question, fact, rank(toolbox, request, request.query)))
        has_searched = any(traits_of(seen.call.tool).searches for seen in notebook.observations.values())
        for seen in notebook.computed:
            # A sum or a date on the way to an answer that was not found is no answer.
            traits, is_found = traits_of(seen.call.tool), bool(fact and fact.is_sure)
            if is_found or not (has_searched and (traits.calculates or traits.family == "dates")):
                show_computed(answer, seen.findings, headline=not is_found)
        if not answer.text:
            admit(answer, request, toolbox, history, fact.support if fact else ())
        return ending


@contextmanager
def _holding_back(run: Run, seconds: float) -> Iterator[None]:
    """Research ends early enough to leave time for an answer."""
    run.deadline -= seconds
    try:
        yield
    finally:
        run.deadline += seconds


def _last_reading(answer: Answer, request: Request, toolbox: Toolbox) -> Fact | None:
    """With the budget spent, the best of what was found is read once, or else quoted."""
    shown = worth_reading(rank(toolbox, request, request.query), reading_budget())
    with suppress(OutOfBudget, MalformedReply):
        if request.form in (Form.PHRASE, Form.VERDICT):
            return read(request.question, shown)
    quote(
        answer, [passage for entry in shown[:1] if entry.score >= PLAIN for passage in entry.excerpt.passages]
    )
    return None


def _why_cut_short(error: Exception) -> str:
    if isinstance(error, MalformedReply):
        return say("The model did not keep to the format, so this may be incomplete.")
    if str(error) == "steps":
        return say("The step limit was reached, so this may be incomplete.")
    return say("Time ran out, so this may be incomplete.")
