"""What every strategy works with: the question, the model, the tools and the evidence so far."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool

from question_answering.asking import Model
from question_answering.evidence.leads import leads
from question_answering.evidence.ranking import Evidence, Ranked
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.spans import Span
from question_answering.evidence.stretches import Ranker
from question_answering.evidence.words import language_of
from question_answering.run import Run
from question_answering.strategies.answer import Answer
from question_answering.strategies.toolbox import Call, Observation, Toolbox
from question_answering.strategies.wording import sentence
from question_answering.traits import traits_of

_READING_SECONDS = 2.0
LEAST_TOKENS = 160


@dataclass(slots=True)
class Inquiry:
    question: str  # worded to stand alone
    run: Run
    toolbox: Toolbox
    answer: Answer
    load_ranker: Callable[[], Ranker | None]
    history: Sequence[BaseMessage] = ()
    translation: str = ""  # the question in English, if it is in another language
    evidence: Evidence = field(default_factory=Evidence)
    computed: list[Findings] = field(default_factory=list)  # values and reports
    guesses: dict[object, dict[Span, float]] = field(default_factory=dict)  # kept, as they take a while
    scores: dict[tuple[str, str], float] = field(default_factory=dict)  # the ranker's, likewise
    gists: dict[str, str] = field(default_factory=dict)  # what the model recalls, by request
    remarks: list[str] = field(default_factory=list)
    reserve: float = 0.0  # seconds that are held back from research for the answer

    def release_reserve(self) -> None:
        self.run.deadline += self.reserve
        self.reserve = 0.0

    @property
    def model(self) -> Model:
        return self.run.model

    @property
    def language(self) -> str:
        return language_of(self.run.question)

    @property
    def can_write(self) -> bool:
        return self.model.languages is None or self.language in self.model.languages

    @property
    def searchers(self) -> list[BaseTool]:
        return [tool for tool in self.toolbox.tools.values() if traits_of(tool).searches]

    @property
    def addressed(self) -> set[Source]:
        """What came from tools that are no searches."""
        asked = (
            seen for seen in self.toolbox.observations.values() if not traits_of(seen.call.tool).searches
        )
        return {source for seen in asked for source in seen.findings.sources}

    @property
    def budget(self) -> int:
        """Tokens of evidence for one reading. It doubles with the model's speed, up to a share of its context."""
        speed, tokens = self.model.read_speed, LEAST_TOKENS
        # A model that does not tell its speed runs on a server.
        while 2 * tokens <= min((speed or 300) * _READING_SECONDS, self.model.context_tokens / 6):
            tokens *= 2
        return tokens

    def sentence(self, key: str, *values: object) -> str:
        return sentence(key, self.language, *values)

    def rank(self, question: str) -> list[Ranked]:
        return self.evidence.rank(question, self.translation if question == self.question else "")

    def english_for(self, question: str) -> str:
        """The translation, where it is of this question and the best evidence for it is in English."""
        if not self.translation or question != self.question:
            return ""
        best = self.rank(question)[:1]
        return self.translation if all(language_of(entry.passage.text) == "en" for entry in best) else ""

    def act(self, calls: Sequence[Call]) -> list[Observation]:
        observations = self.toolbox.call_all(calls)
        for observation in observations:
            findings = observation.findings
            self.run.known_urls.update(source.url for source in findings.sources if source.url)
            if findings.value is None and not findings.report:
                self.evidence.add(findings.sources, observation.call.text)
            elif findings not in self.computed:
                self.computed.append(findings)
        return observations

    def look_up(self, calls: Sequence[Call]) -> list[Observation]:
        """Search the user's own collections as well, and others, the most alike first, where one gives nothing."""
        searches = [call for call in calls if traits_of(call.tool).searches]
        own = [tool for tool in self.searchers if traits_of(tool).alongside]
        observations = self.act([*calls, *(Call.of(tool, call.text) for call in searches for tool in own)])
        chosen = observations[: len(calls)]
        for index, call in enumerate(calls):
            family = traits_of(call.tool).family
            others = sorted(self.searchers, key=lambda tool: not family or traits_of(tool).family != family)
            for other in others if call in searches else ():
                if (
                    chosen[index].outcome != "ok"
                    and (retry := self.act([Call.of(other, call.text)])[0]).findings
                ):
                    chosen[index] = retry
        return chosen

    def search_again(self, queries: Iterable[str]) -> bool:
        """Where a search has borne fruit; in the files only if nowhere else. Returns whether more was found."""
        fruitful = {
            seen.call.tool.name for seen in self.toolbox.observations.values() if seen.findings.sources
        }
        tools = [tool for tool in self.searchers if tool.name in fruitful]
        known = len(self.evidence.sources)
        if tool := min(tools, key=lambda tool: traits_of(tool).alongside, default=None):
            self.act([Call.of(tool, query) for query in queries])
        return len(self.evidence.sources) > known

    def research(self, call: Call) -> None:
        """Make the call. After a search, also follow the names that it turns up."""
        searches = traits_of(call.tool).searches
        also = [self.translation] if searches and self.translation and call.text == self.question else []
        findings = self.look_up([call, *(Call.of(call.tool, text) for text in also)])[0].findings
        if searches and findings.sources and not self.computed and (ranked := self.rank(call.text)):
            self._follow_names(call.text, ranked)

    def _follow_names(self, question: str, ranked: list[Ranked]) -> None:
        """Through the tool that found the best passage, so that names from a file stay with the files."""
        best = ranked[0].passage.source
        tool = next(
            seen.call.tool for seen in self.toolbox.observations.values() if best in seen.findings.sources
        )
        traits = traits_of(tool)
        if traits.outside and not self.run.options.share_documents:
            ranked = [entry for entry in ranked if not entry.passage.source.private]
        queries = leads(question, ranked, self.evidence) if traits.searches else []
        # A search outside fetches whole pages and counts against a rate limit, which is strictest on the web.
        most = 1 if traits.family == "web" else 3 if traits.outside else None
        self.act([Call.of(tool, query) for query in queries[:most]])
