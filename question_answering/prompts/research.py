"""Roles that choose tools, plan and read. Where a role names tools, it is made from those that are switched on."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from question_answering.asking import Role

UNKNOWN, FINISH, DONE, NO_TOOL = "unknown", "finish", "Done", "none"
NOT_SAID = "The answer is missing."
NOT_SURE = "The text does not show that yet. Look up the missing link, or work it out."
NOTHING_READ, NOTHING_NEW = "Nothing has been read yet.", "Nothing new was found."
LANGUAGE_NAMES = {
    "ko": "Korean",
    "ja": "Japanese",
    "zh": "Chinese",
    "es": "Spanish",
    "fr": "French",
    "de": "German",
    "pt": "Portuguese",
    "it": "Italian",
    "nl": "Dutch",
    "pl": "Polish",
    "ru": "Russian",
    "tr": "Turkish",
    "vi": "Vietnamese",
    "ar": "Arabic",
}
_COMPARE = "compare: Put dates or amounts in order, and give their difference."


def asking(
    notes: Iterable[str], question: str, language: str, instructions: str, label: str = "Question"
) -> str:
    """The prompt of any role that answers from evidence."""
    in_language = f"Write in {LANGUAGE_NAMES[language]}." if language in LANGUAGE_NAMES else ""
    in_language += " 한국어로 쓰세요." * (
        language == "ko"
    )  # behind English examples, a model needs telling twice
    return "\n".join(filter(None, [*notes, f"{label}: {question}", in_language, instructions]))


def not_in_text(claimed: str) -> str:
    return f"{claimed} is not in the text. Look it up, or work it out."


def _listed(tools: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {summary}" for name, summary in tools.items())


def router(tools: Mapping[str, str], examples: Mapping[str, Sequence[str]]) -> Role:
    columns = [[(text, name) for text in texts] for name, texts in examples.items()]
    columns.append([("Write a function that reverses a list", NO_TOOL)])
    return Role(
        "router",
        f"Name the best tool for each request.\n{_listed(tools)}\n{NO_TOOL}: No tool fits.",
        tuple(example for row in zip_longest(*columns) for example in row if example),
    )


ARGUMENTS = Role(
    "arguments",
    "Fill in the arguments of the tool from the request. Reply in JSON.",
    (
        (
            "Tool: book_table(guests, day): Reserve a table.\nRequest: Get us a table on Friday, we are four",
            '{"guests": 4, "day": "Friday"}',
        ),
    ),
)

# Each is (text, question, the sentence that answers, the bare answer).
_SEAT = (
    "Mill Park is a football stadium in Redfield. It held 5,000 people in 1962, and holds 8,400 today.",
    "how many fit in mill park",
    "Mill Park holds 8,400 people.",
    "8,400",
)
_CHAIN = (
    "Nora Quill (born 3 May 1941) is a Canadian writer. She grew up in Halifax and lives in Lyon.",
    "In which city did the author of The Glass Orchard grow up?",
    "Nora Quill, who wrote The Glass Orchard, grew up in Halifax.",
    "Halifax",
)
_VERDICT = (
    "Zeta cake was first baked in Bern, and later became popular in Italy.",
    "is zeta cake an italian invention",
    "Zeta cake was first baked in Bern, so it is not an Italian invention.",
    "no",
)
_NEAR_MISS = (
    "Ivy Chen took up skating at thirty, and won a medal two years later.",
    "was ivy chen a child skater?",
    "Ivy Chen took up skating at thirty, so she was not a child skater.",
    "no",
)
_CONFIRMED = (
    "Since 2004, visitors may bring dogs to Mill Park, on a lead.",
    "can u take a dog to mill park or not",
    "Visitors may bring dogs to Mill Park.",
    "yes",
)
_EITHER = (
    "Port Ansel lies on the west bank of the Velda, opposite Redfield.",
    "is port ansel on the east or west bank",
    "Port Ansel lies on the west bank of the Velda.",
    "west bank",
)
_ALIKE = (
    "Tomas Berg is a Swedish painter and poet.\nLena Ruiz was a Mexican poet.",
    "Are Tomas Berg and Lena Ruiz both poets?",
    "Tomas Berg is a poet and Lena Ruiz was a poet, so both are poets.",
    "yes",
)
_ORDER = (
    "Sky Arch (4 May 1930) is earlier and Tower Lune (1962) is later, by 32 full years.",
    "Which is newer, Sky Arch or Tower Lune?",
    "Tower Lune, of 1962, is newer than Sky Arch, of 1930.",
    "Tower Lune",
)
_TWO_PARTS = (
    '"Blue Hour" is a song written by Carl Weiss and first recorded by Mina Roth in 1974.',
    "who sang blue hour first, and when?",
    '"Blue Hour" was first sung by Mina Roth in 1974.',
    "Mina Roth in 1974",
)
_KOREAN = (
    "솔빛극장은 1974년 김다온이 세운 극장으로, 지금은 한울재단이 운영한다.",
    "솔빛극장 누가 만들었어?",
    "솔빛극장은 김다온이 세웠습니다.",
    "김다온",
)
_NOT_SAID = (
    "Port Ansel bid to host the 1988 Lake Games. Its harbour lights were designed by Leo Hart.",
    "who won the 1988 lake games",
    NOT_SAID,
    UNKNOWN,
)


def _put(example: tuple[str, str, str, str]) -> str:
    return f"{example[0]}\nQuestion: {example[1]}"


_AUTHOR = "The Glass Orchard is a 1987 novel by Nora Quill."
READER = Role(
    "reader",
    "Answer the question from the text alone, in one short sentence. Then give the bare answer. "
    f"If the text does not say, the answer is {UNKNOWN}.",
    tuple(
        (_put(example), f"{example[2]}\nAnswer: {example[3]}")
        for example in (
            _SEAT,
            _VERDICT,
            (f"{_AUTHOR}\n{_CHAIN[0]}", *_CHAIN[1:]),
            _NOT_SAID,
            _ORDER,
            _KOREAN,
            _ALIKE,
            _TWO_PARTS,
            _NEAR_MISS,
        )
    ),
)


SPOTTER = Role(
    "spotter",
    f"Copy from the text the few words that answer the question. If it does not say, reply {UNKNOWN}.",
    (
        *((_put(example), example[3]) for example in (_SEAT, _NOT_SAID, _TWO_PARTS)),
        (
            "Redfield won the cup in 1950, 1988 and 2003.\nQuestion: when did redfield last win the cup",
            "2003",
        ),
        ("Leo Hart (1920 – 9 January 1975) was a drummer.\nQuestion: how tall was leo hart", UNKNOWN),
    ),
)
FOREIGN_SPOTTER = Role(
    SPOTTER.name,
    SPOTTER.instruction,
    (
        (_put(_KOREAN), _KOREAN[3]),
        ("한울호는 길이가 82m이고, 1991년 3월에 진수되었다.\nQuestion: 한울호가 진수된 해는?", "1991년"),
        ("박이든은 2010년 《푸른 문》으로 데뷔했다.\nQuestion: 박이든의 고향은 어디인가?", UNKNOWN),
        ("La Velda prend sa source au lac Orin.\nQuestion: où commence la Velda", "lac Orin"),
        (
            "가뭄 때문에 수확이 줄자 마을은 보리 대신 조를 심었다.\nQuestion: 마을의 수확이 줄어든 원인은?",
            "가뭄",
        ),
    ),
)


def _act(text: str, question: str, thought: str, action: str) -> tuple[str, str]:
    return f"{text}\nQuestion: {question}", f"Finding: {thought}\nAction: {action}"


def _finish(example: tuple[str, str, str, str]) -> tuple[str, str]:
    return _act(*example[:3], f"{FINISH}[{example[3]}]")


def decider(tools: Mapping[str, str], search: str, calculator: str, *, in_steps: bool) -> Role:
    """ReAct's role. `search` and `calculator` name the tools for its examples, and may be empty.

    Every example slows each token that follows it, so a simple question gets only those that it needs.
    """
    missing = [
        _act(*_NOT_SAID[:3], f"{search}[1988 Lake Games winner]"),
        _act(NOTHING_NEW, *_NOT_SAID[1:3], f"{FINISH}[{UNKNOWN}]"),
    ] * bool(search)
    if in_steps:
        examples = [*_chains(search, calculator), *missing, *map(_finish, (_KOREAN, _ALIKE, _TWO_PARTS))]
    else:
        before, after = (_SEAT, _VERDICT, _CONFIRMED), (_KOREAN, _EITHER, _NEAR_MISS, _TWO_PARTS)
        examples = [*map(_finish, before), *missing, *map(_finish, after)]
    return Role(
        "next",
        "Answer the question from the text alone, never from memory. State your finding in one short sentence, then act.\n"
        f"{_listed(tools)}\n{_COMPARE}\n{FINISH}: Give the bare answer, or {UNKNOWN}.",
        tuple(examples),
    )


def _chains(search: str, calculator: str) -> list[tuple[str, str]]:
    share, age = "what percent of the Velda is in Peru", "how old was Nora Quill when Leo Hart died"
    searching = [
        _act(
            _AUTHOR,
            _CHAIN[1],
            "The Glass Orchard is by Nora Quill, but where she grew up is missing.",
            f"{search}[Where did Nora Quill grow up?]",
        ),
        _finish(_CHAIN),
        _act(NOTHING_READ, _ORDER[1], "Both dates are missing.", f"{search}[When did Sky Arch open?]"),
        _act(
            f"Sky Arch opened on 4 May 1930.\n{not_in_text('1955')}",
            _ORDER[1],
            "The date of Tower Lune is missing.",
            f"{search}[When was Tower Lune built?]",
        ),
        _act(
            "Tower Lune was built in 1962.",
            _ORDER[1],
            "The dates are 4 May 1930 and 1962.",
            "compare[Sky Arch: 4 May 1930; Tower Lune: 1962]",
        ),
        _finish(_ORDER),
        _act(
            "Nora Quill was born on 3 May 1941.\nLeo Hart (1920 – 9 January 1975) was a drummer.",
            age,
            "The dates are 3 May 1941 and 9 January 1975.",
            "compare[Quill's birth: 3 May 1941; Hart's death: 9 January 1975]",
        ),
        _act(
            "Quill's birth (3 May 1941) is earlier and Hart's death (9 January 1975) is later, by 33 full years.",
            age,
            "Nora Quill was 33 when Leo Hart died.",
            f"{FINISH}[33]",
        ),
    ]
    summing = [
        _act(
            "Of the Velda's 600 km, 90 km are in Peru.",
            share,
            "It is 90 of 600 km.",
            f"{calculator}[90 / 600 * 100]",
        ),
        _act("90 / 600 * 100 = 15", share, "15% of the Velda is in Peru.", f"{FINISH}[15%]"),
    ]
    return searching * bool(search) + summing * bool(calculator)


def planner(tools: Mapping[str, str], search: str, calculator: str) -> Role:
    plans = {
        "where was the author of the glass orchard born?": [
            f"{search}[Who is the author of The Glass Orchard?]",
            f"{search}[Where was #E1 born?]",
        ],
        "how deep is lake orin": [f"{search}[How deep is Lake Orin?]"],
        "Which opened first, Mill Park or Sky Arch?": [
            f"{search}[When did Mill Park open?]",
            f"{search}[When did Sky Arch open?]",
            "compare[Mill Park: #E1; Sky Arch: #E2]",
        ],
        "who is lena ruiz's maternal uncle?": [
            f"{search}[Who is the mother of Lena Ruiz?]",
            f"{search}[Who is the brother of #E1?]",
        ],
        "which bridge has the architect who is older, iron gate or long span?": [
            f"{search}[Who is the architect of Iron Gate?]",
            f"{search}[Who is the architect of Long Span?]",
            f"{search}[When was #E1 born?]",
            f"{search}[When was #E2 born?]",
            "compare[Iron Gate's architect born: #E3; Long Span's architect born: #E4]",
        ],
        "Are Lake Orin and Lake Sabe in the same country?": [
            f"{search}[Which country is Lake Orin in?]",
            f"{search}[Which country is Lake Sabe in?]",
        ],
        "What river flows through the city where the maker of Zeta is based?": [
            f"{search}[Who is the maker of Zeta?]",
            f"{search}[In which city is #E1 based?]",
            f"{search}[What river flows through #E2?]",
        ],
        "Which book has the author who died later, Salt Road or Night Ferry?": [
            f"{search}[Who wrote Salt Road?]",
            f"{search}[Who wrote Night Ferry?]",
            f"{search}[When did #E1 die?]",
            f"{search}[When did #E2 die?]",
            "compare[Salt Road's author died: #E3; Night Ferry's author died: #E4]",
        ],
        "How long after Sky Arch opened did Leo Hart die?": [
            f"{search}[When did Sky Arch open?]",
            f"{search}[When did Leo Hart die?]",
            "compare[Sky Arch opened: #E1; Leo Hart died: #E2]",
        ],
        "explain why there are tides": [f"{search}[Why are there tides?]"],
        "Ivy Chen starred in a sitcom that aired on which network?": [
            f"{search}[Which sitcom did Ivy Chen star in?]",
            f"{search}[On which network did #E1 air?]",
        ],
    }
    if calculator:
        plans["What share of the Velda's length is in Peru?"] = [
            f"{search}[How long is the Velda?]",
            f"{search}[How much of the Velda's length is in Peru?]",
            f"{calculator}[#E2 / #E1 * 100]",
        ]
    return Role(
        "planner",
        "Write a short plan. Each step asks one tool one thing, and may use an earlier result, such as #E1.\n"
        f"{_listed(tools)}\n{_COMPARE}",
        tuple(
            (asked, "\n".join(f"#E{number} = {step}" for number, step in enumerate(steps, 1)))
            for asked, steps in plans.items()
        ),
    )


ASKER = Role(
    "asker",
    f"Answer a question by asking simpler ones, one at a time. Reply {DONE} when the answers settle it.",
    (
        (
            "Question: Where was the author of The Glass Orchard born?",
            "Who is the author of The Glass Orchard?",
        ),
        ("Answer: Nora Quill", "Where was Nora Quill born?"),
        ("Answer: Halifax", DONE),
        ("Question: Which opened first, Mill Park or Sky Arch?", "When did Mill Park open?"),
        ("Answer: 1962", "When did Sky Arch open?"),
        ("Answer: 1930", DONE),
        ("Question: What sport did the coach of Ivy Chen play?", "Who is the coach of Ivy Chen?"),
        ("Answer: Dale Munro", "What sport did Dale Munro play?"),
        ("Answer: ice hockey", DONE),
    ),
)

# A source seldom explains in the request's words, but often in those of an answer from memory.
# That answer may be wrong, so it only steers the search and the choice of evidence.
RECALLER = Role(
    "recaller",
    "Write the request as one plain question, spelt out. Name the encyclopedia article on its subject. "
    "Then give the gist of the answer in one short sentence, with its key terms.",
    tuple(
        (asked, f"Question: {question}\nArticle: {article}\nGist: {gist}")
        for asked, question, article, gist in (
            (
                "explain why the sea comes in n goes out, simply",
                "Why does the sea come in and go out?",
                "Tide",
                "The gravity of the Moon and Sun pulls the oceans into two bulges.",
            ),
            (
                "a quiz on what the plague did to europe",
                "What did the plague do to Europe?",
                "Black Death",
                "A third of Europe died, wages rose and serfdom declined.",
            ),
            ("what cash do they use in peru lol", "What currency is used in Peru?", "Peru", "It is the sol."),
            (
                "so is lego a swedish thing? always wondered",
                "Is Lego a Swedish company?",
                "The Lego Group",
                "Lego is a Danish company.",
            ),
        )
    ),
)

SURVEYOR = Role(
    "surveyor",
    "The user wants the same things from each file. Write one short question for each thing.",
    (
        ("table of the rent and end date in every lease", "How much is the rent?\nWhen does the lease end?"),
        (
            "how do a.pdf and b.pdf differ in price and warranty",
            "What is the price?\nHow long is the warranty?",
        ),
        ("summarise all of these", "What is the main point?"),
        ("보고서마다 저자 정리해줘", "저자는 누구인가?"),
    ),
)
