import re
import threading

import docx
import pytest
from langchain_core.messages import AIMessage, HumanMessage

from question_answering.evidence.source import Findings, Source
from tests.scripted import ScriptedModel
from tests.strategies.library import DESIGNED, WHO, Library, ask, searcher

OPENING = "The Velda is a river of the north that runs through three countries to the sea."
FLOODS = "Floods on the Velda broke the old dykes in the spring of 1926.\nNew dykes have held back all floods since then."
TRADE = "Barges carry grain and timber down the river to the port.\nThe grain barges pay a toll of 40 euros at each lock."
OTTERS = "Otters came back to the upper reaches after the water got cleaner."
HERONS = "Herons are the wildlife that visitors to the Velda see most often."
FILLER = "Its name is an old word for a meadow.\nPainters have long loved its evening light."
VELDA = f"{OPENING}\n{FILLER}\n## Floods\n{FLOODS}\n## Trade\n{TRADE}"
REQUEST = "Write a report on the Velda"


def copies(request):
    notes = request.turns[-1].partition("\nSubject: ")[0].split("\n")
    return " ".join(re.sub(r"^[\w.]+: ", "", line) for line in notes)


SCRIPT = {
    "understander": "compose",
    "commissioner": "report",
    "scoper": "Subject: Velda\nParts: -",
    "namer": "More",
    "gap-finder": "Wildlife",
    "outliner": lambda request: "\n".join(sorted(request.turns[-1].partition("Sections: ")[2].split("; "))),
    "inquirer": lambda request: f"What of the {request.turns[-1].partition('Part: ')[2].splitlines()[0]}?",
    "picker": lambda request: "1, 2" if "\n2. " in request.turns[-1] else "1",
    "reporter": copies,
    "reviser": "other",
}


def web(sent, **pages):
    """A page is found by a query that holds its key."""

    def reply(query):
        sent.append(query)
        found = [page for key, page in ({"velda": ("Velda", VELDA)} | pages).items() if key in query.lower()]
        return Findings(
            tuple(
                Source(title, f"https://e.test/{title}", text, retrieved="2024-01-02")
                for title, text in found
            )
        )

    return [searcher("search", reply)]


def report(request=REQUEST, script=None, tools=None, **options):
    return ask(
        request, SCRIPT | (script or {}), "report", tools=web([]) if tools is None else tools, **options
    )


def sections(result):
    return dict(part.strip().split("\n\n", 1) for part in result["output"].split("### ")[1:])


def quotes(result, heading):
    return [
        result["sources"][int(n) - 1]["quote"] for n in re.findall(r"\[(\d+)\]", sections(result)[heading])
    ]


def after(result, request=REQUEST):
    return [
        HumanMessage(request),
        AIMessage(result["output"], additional_kwargs={"sources": result["sources"]}),
    ]


def test_the_sections_are_the_themes_of_the_sources_and_what_is_missing_is_named():
    result = report()
    assert result["output"].startswith(f"## Velda\n\n### Summary\n\n{OPENING} [1]")
    assert list(sections(result)) == ["Summary", "Floods", "Trade", "Not found in the sources"]
    assert quotes(result, "Floods") == FLOODS.split("\n") and quotes(result, "Trade") == TRADE.split("\n")
    assert sections(result)["Not found in the sources"] == "- Wildlife"


def test_the_outline_and_an_estimate_come_before_the_text():
    events = report()["events"]
    before = events[: [event.kind for event in events].index("answer_text")]
    assert [e.text for e in before if e.kind == "thought"] == ["Outline: Summary · Floods · Trade · Wildlife"]
    assert re.search(r"About \d+ s left", [e.text for e in before if e.kind == "progress"][-1])


def test_what_is_missing_is_searched_for():
    result = report(
        tools=web(
            [],
            wildlife=("Otters", f"Wildlife of the Velda is doing well again. {OTTERS}\n## Birds\n{HERONS}"),
        )
    )
    assert OTTERS in quotes(result, "Wildlife") and "Not found" not in result["output"]


def test_the_parts_that_were_asked_for_are_the_sections_and_no_invented_one_is():
    script = {"scoper": "Subject: Velda\nParts: barges; whales; dykes"}
    result = report("A report on the Velda: barges and dykes", script)
    assert list(sections(result)) == ["Summary", "Barges", "Dykes"]


def test_the_parts_of_an_earlier_report_do_not_carry_over():
    script = {"scoper": "Subject: Velda\nParts: - dykes", "rewriter": f"{REQUEST} dykes"}
    history = [HumanMessage("Are there dykes?"), AIMessage("Yes.")]
    assert "Trade" in sections(report(script=script, history=history))


def test_nothing_is_said_twice_or_without_a_quote():
    reprint = (
        "Rivers",
        f"The Velda is a river of the north which runs through three countries to the sea.\n{FLOODS}",
    )
    script = {"reporter": lambda request: f"{copies(request)} {OPENING} Whales number 900 there."}
    output = report(script=script, tools=web([], v=reprint))["output"]
    assert output.count("three countries") == output.count("1926") == 1 and "Whales" not in output


@pytest.mark.parametrize(
    ("other", "differs"),
    [
        ("Floods on the Velda broke the old dykes in the spring of 1928.", True),
        ("Floods on the Velda near Ostmark broke the old dykes in the spring of 1954.", False),
    ],
)
def test_another_figure_for_the_same_thing_is_shown_with_both_quotes(other, differs):
    result = report(tools=web([], v=("Almanac", other)))
    assert ("Where the sources differ" in sections(result)) == differs
    assert not differs or set(quotes(result, "Where the sources differ")) == {other, FLOODS.split("\n")[0]}


def test_things_that_are_compared_get_a_table():
    pages = {
        "velda": ("Velda", "The Velda is a river with a length of 480 km in all."),
        "orn": ("Orn", "The Orn is a stream with a length of 35 km from end to end."),
    }
    script = {
        "scoper": "Subject: Velda; Orn\nParts: -",
        "tabulator": "Length: What length has X?\nDepth: How deep is X?",
        "reader": lambda request: (
            "{}\nAnswer: {}".format(*re.search(r"The .* of (\d+ km).*", request.turns[-1]).group(0, 1))
            if "What length" in request.turns[-1]
            else "No.\nAnswer: unknown"
        ),
    }
    table = sections(report("Compare the Velda and the Orn", script, web([], **pages)))["At a glance"]
    assert table == "|  | Length |\n| --- | --- |\n| Velda | 480 km [1] |\n| Orn | 35 km [2] |"


def test_stop_keeps_the_finished_sections():
    stop = threading.Event()

    def writes(request):
        if "Barges" in request.turns[-1]:
            stop.set()
        return copies(request)

    result = report(script={"reporter": writes}, stop=stop)
    assert result["status"] == "cut_short" and list(sections(result)) == ["Summary", "Floods"]


def test_the_time_limit_gives_way_to_the_estimate(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])

    def writes_slowly(request):
        now[0] += 40
        return copies(request)

    llm = ScriptedModel(script=SCRIPT | {"reporter": writes_slowly}, read_speed=15)
    assert ask(REQUEST, llm, "report", tools=web([]), max_seconds=30)["status"] == "answered"


@pytest.mark.parametrize("by_setting", [False, True])
def test_a_thorough_report_searches_for_each_section(monkeypatch, by_setting):
    more = ["Engineers widened the channel below the town so that high water drains away faster."]
    more += ["Sirens warn every village along the banks whenever the gauges upstream start to rise."]
    more += ["Farmers are paid to leave their lowest meadows open, as these can store a great deal."]
    more += ["Houses built near the shore must now stand on stilts or on mounds of packed earth."]
    long = VELDA.replace(FLOODS, " ".join([FLOODS, *more]))
    short, thorough = [], []
    report(tools=web(short, velda=("Velda", long)), thorough=False)
    monkeypatch.setenv("QA_THOROUGH", str(by_setting))
    report(tools=web(thorough, velda=("Velda", long)), thorough=None if by_setting else True)
    assert "Velda Floods" in thorough and "Velda Floods" not in short


def test_files_and_the_web_feed_one_report_and_no_word_of_the_files_leaves(tmp_path):
    secret = "Our plan for the Velda is to buy the Zorblat wharf.\nThe Zorblat wharf on the Velda would cost us 3 million."
    (tmp_path / "plan.txt").write_text(secret)
    sent, script = [], {"namer": "Takeover", "gap-finder": "Acquisition price"}
    result = report(script=script, tools=web(sent), names=["documents"], documents=[tmp_path], thorough=True)
    assert {source["title"] for source in result["sources"]} == {"Velda", "plan.txt"}
    assert sent and not re.search("zorblat|takeover|acquisition", " ".join(sent).lower())


def test_a_review_of_a_folder_reads_each_file_and_sends_nothing(tmp_path):
    (tmp_path / "lind.txt").write_text(f"We study how rivers flood in spring.\n## Floods\n{FLOODS}")
    (tmp_path / "moss.txt").write_text(f"We look at what rivers carry to market.\n## Trade\n{TRADE}")
    script = {"understander": "survey", "scoper": "Subject: -\nParts: -", "namer": "Rivers"}
    script |= {
        "tabulator": "Aim: What does X study?\nYear: When was X made?",
        "reader": "No.\nAnswer: unknown",
    }
    sent = []
    result = report("Review my papers", script, web(sent), names=["documents"], documents=[tmp_path])
    assert result["output"].startswith("## Rivers\n") and not sent
    assert "**lind.txt:** We study" in result["output"] and "**moss.txt:** We look" in result["output"]


def test_a_review_of_many_files_tells_where_each_is_cited_and_which_were_not_read(tmp_path):
    lines = [OPENING, OTTERS, HERONS, *FLOODS.split("\n"), *TRADE.split("\n"), *FILLER.split("\n")[::-1]]
    for number, line in enumerate(lines):
        (tmp_path / f"{number}.txt").write_text(line)
    script = {"understander": "survey", "scoper": "Subject: -\nParts: -", "namer": "Rivers"}
    result = report("Review my papers", script, names=["documents"], documents=[tmp_path])
    assert sections(result)["Summary"].startswith("This review covers 8 files")
    assert len({source["title"] for source in result["sources"]}) == 8
    assert ".txt | Rivers |" in sections(result)["At a glance"] and "Not reached: " in result["output"]


def test_a_file_goes_by_its_own_title_only_if_its_text_bears_that_out(tmp_path):
    for name, title, text in [("a", "Untitled 1", OTTERS), ("b", "Grain trade", f"Grain trade. {TRADE}")]:
        document = docx.Document()
        document.core_properties.title = title
        document.add_paragraph(text)
        document.save(tmp_path / f"{name}.docx")
    script = {
        "understander": "survey",
        "scoper": "Subject: -\nParts: papers",
        "reader": "No.\nAnswer: unknown",
    }
    script |= {"tabulator": "Aim: What does X study?\nYear: When was X made?"}
    output = report("Review my papers", script, names=["documents"], documents=[tmp_path])["output"]
    assert "**a.docx:** Otters" in output and "**Grain trade:** " in output


def test_a_small_model_leaves_korean_sentences_as_they_are_and_the_report_says_so():
    text = "벨다강은 북쪽의 세 나라를 지나 바다로 흐르는 큰 강이다."
    text += "\n## 홍수\n1926년 봄에는 큰 홍수가 나서 낡은 둑이 모두 무너졌다."
    script = SCRIPT | {
        "scoper": "Subject: 벨다강\nParts: -",
        "gap-finder": "생태",
        "reporter": "틀린 글이다.",
    }
    llm = ScriptedModel(script=script, read_speed=50)
    result = ask("벨다강 보고서 써줘", llm, "report", tools=web([], 벨다강=("벨다강", text)))
    assert list(sections(result)) == ["요약", "홍수", "자료에서 찾지 못한 내용"] and not llm.prompts(
        "reporter"
    )
    assert sections(result)["홍수"].startswith("1926년 봄에는") and "그대로 옮긴" in result["output"]


def test_a_quoted_sentence_loses_its_own_footnote_marks():
    pages = web([], velda=("Velda", VELDA.replace("dykes in", "dykes [14] in")))
    script = {"reporter": lambda request: copies(request).replace("1926", "1927")}
    assert sections(report(script=script, tools=pages))["Floods"].startswith(FLOODS.split("\n")[0])


def test_no_sources_give_no_report():
    result = report("Write a report on the Orn", {"scoper": "Subject: Orn\nParts: -"})
    assert result["status"] == "not_found" and "#" not in result["output"]


def test_a_report_is_not_written_from_memory_when_the_sources_are_down():
    result = report(tools=[], names=["wikipedia"])
    assert result["status"] == "not_found" and "could not be reached" in result["output"]


def test_a_quick_question_and_small_talk_get_no_report():
    script = {"understander": "fact", "commissioner": "answer", "next": DESIGNED}
    assert report(WHO, script, [Library()])["answer"] == "Mira Kovac"
    assert report("hello", {"understander": "chat", "chat": "Hello!"})["output"] == "Hello!"


def follow_up(message, reviser, tools=None, **script):
    first = report(script={"scoper": "Subject: Velda\nParts: floods"}, request=f"{REQUEST}: floods")
    script |= {"understander": "rework", "reviser": reviser}
    return first, report(message, script, tools, history=after(first))


def test_a_follow_up_adds_a_section_and_sends_only_what_the_report_sent():
    sent = []
    first, second = follow_up("add a part on barges for Zorblat", "add: barges", web(sent))
    assert list(sections(second)) == ["Summary", "Floods", "Barges"] and sent == ["Velda"]
    assert quotes(second, "Floods") == quotes(first, "Floods") and "arges" in quotes(second, "Barges")[0]


def test_a_follow_up_expands_a_section_with_what_is_new():
    more = "The floods of 1954 were the worst that anyone remembers."
    first, second = follow_up(
        "more on floods", "expand: Floods", web([], velda=("Velda", f"{VELDA}\n## Floods again\n{more}"))
    )
    old, new = quotes(first, "Floods"), quotes(second, "Floods")
    assert new[: len(old)] == old and len(set(new)) == len(new) > len(old)


def test_a_follow_up_rewrites_or_removes_one_section():
    shorter = "Floods broke the old dykes in 1926."
    first, second = follow_up("shorten the floods", "rewrite: Floods", reworker=shorter)
    assert (
        sections(second)["Floods"].startswith(shorter) and quotes(second, "Floods") == FLOODS.split("\n")[:1]
    )
    assert sections(second)["Summary"] == sections(first)["Summary"]
    _, third = follow_up("drop the summary", "remove: Summary")
    assert list(sections(third)) == ["Floods"] and third["sources"][0]["quote"] in FLOODS


def test_a_follow_up_that_finds_nothing_says_so():
    _, second = follow_up("add whales", "add: whales")
    assert second["status"] == "not_found" and "unchanged" in second["output"]


def test_a_follow_up_on_an_old_report_from_files_sends_none_of_its_words(tmp_path):
    (tmp_path / "plan.txt").write_text(f"We mean to buy the wharf next year.\n## Zorblat\n{TRADE}")
    options, sent = {"names": ["documents"], "documents": [tmp_path]}, []
    script = {"understander": "summary", "scoper": "Subject: -\nParts: -", "namer": "Takeover"}
    first = report("Report on my plan", script, **options)
    history = after(first, "Report on my plan") + [HumanMessage(WHO), AIMessage("Mira Kovac.")] * 5
    script = {"understander": "explain", "reviser": "expand: Zorblat"}
    second = report("expand the second section", script, web(sent), history=history, **options)
    assert "Zorblat" in sections(first) and second["steps"] and not sent
