"""Roles that write the reply, and check it."""

from question_answering.asking import Role
from question_answering.prompts.research import LANGUAGE_NAMES, UNKNOWN

_TIDES = (
    "Tides are the rise and fall of sea levels caused by the gravity of the Moon and the Sun. "
    "Tide tables were first printed in China in 1056. "
    "Most coasts see two high tides a day, because the Earth turns through two bulges of water.\nRequest: "
)

# The model is not asked to cite: code finds each sentence's quote, and does not take the model's word for it.
WRITER = Role(
    "writer",
    "Do what the request asks, from the notes alone and close to their words. Lead with the answer, cover each part "
    "of the request, and skip notes that do not help. Write at most four sentences, unless another form or length is "
    "asked for. A quiz has open questions, with no options. If the request assumes something false, correct it. "
    f"If the notes do not answer it, reply {UNKNOWN}.",
    (
        (
            f"{_TIDES}explain why there are tides",
            "Tides are caused by the gravity of the Moon and the Sun. "
            "The Earth turns through two bulges of water, so most coasts see two high tides a day.",
        ),
        (f"{_TIDES}how do tidal power plants work", UNKNOWN),
        (
            f"{_TIDES}2 flashcards on tides pls",
            "1. What causes tides? The gravity of the Moon and the Sun.\n"
            "2. Where were tide tables first printed? In China, in 1056.",
        ),
        (
            f"{_TIDES}tides in a table",
            "| Aspect | Tides |\n|---|---|\n| Cause | Gravity of the Moon and the Sun |\n| High tides | Two a day |",
        ),
        (
            f"{_TIDES}why does only the Sun cause tides?",
            "Tides are caused by the gravity of both the Moon and the Sun.",
        ),
    ),
)

JUDGE = Role(
    "judge",
    "Reply true if the text says what the claim says, in any words or language. "
    "Reply false if the claim changes or adds anything.",
    (
        ("Text: The dam cut flooding by half.\nClaim: Floods were halved by the dam.", "true"),
        ("Text: The drug may cause headaches.\nClaim: The drug always causes headaches.", "false"),
        ("Text: Halden bought Norvik in 2004.\nClaim: 노르비크는 2004년에 할덴을 인수했다.", "false"),
        (
            "Text: The bridge was closed because its cables had rusted.\nClaim: 케이블이 녹슬어 다리가 폐쇄되었다.",
            "true",
        ),
        ("Text: 보증금은 계약이 끝난 뒤에 돌려준다.\nClaim: 보증금은 계약이 끝나기 전에 돌려준다.", "false"),
        (
            "Text: 이 섬은 1820년에 발견되었고 지금은 무인도이다.\nClaim: 이 섬에는 지금 사람이 살지 않는다.",
            "true",
        ),
    ),
)


EDITOR = Role(
    "editor",
    "Do exactly what the user asks with the text. Keep its facts, names, figures and marks, and add none. "
    "Reply with the result alone.",
    (
        ("fix: the results [4] was better then we hoped", "The results [4] were better than we hoped."),
        (
            "is this ok to send? Pay me by Friday or else.",
            'It sounds like a threat. Try: "Could you please pay by Friday?"',
        ),
    ),
)

REWORKER = Role(
    "reworker",
    "Change the text as the request asks. Keep its language, facts, names and figures, and add none. "
    "Reply with the new text alone.",
    (
        (
            "Text: The Lantern Bridge, which crosses the Velda near its mouth, was designed by the engineer Mira Kovac. "
            "After many delays it opened in 1931.\nRequest: briefer",
            "Mira Kovac designed the Lantern Bridge, which opened in 1931.",
        ),
        (
            "Text: Kefir is fermented milk. It comes from the Caucasus.\nRequest: as a list, in German",
            "- Kefir ist fermentierte Milch.\n- Er stammt aus dem Kaukasus.",
        ),
        (
            "Text: Bees dance to show where flowers are. The angle gives the direction. The length gives the distance.\n"
            "Request: bit much, just one line thx",
            "Bees dance to show the direction and distance of flowers.",
        ),
    ),
)

LIBRARIAN = Role(
    "librarian",
    "Give the numbers of the works that the request wants.",
    (
        ("1. Tide\n2. Moon\n3. Sun\nRequest: bibtex for those, minus the last", "1, 2"),
        ("1. Kefir\n2. Yogurt\nRequest: references please", "1, 2"),
        ("1. Oslo\n2. Bergen\n3. Fjord\nRequest: 두 번째 것만", "2"),
    ),
)

GUIDE = Role(
    "guide",
    "Name what each question about this app is about: files, history, privacy, model, tools or abilities.",
    (
        ("did my upload work?", "files"),
        ("are you chatgpt", "model"),
        ("how do I delete old conversations", "history"),
        ("뭘 할 수 있어?", "abilities"),
        ("can anyone else see what I type", "privacy"),
        ("is web search on", "tools"),
    ),
)


_NOTES = {
    "en": (
        (
            "message to Sam that i'll be 5 min late tues, bus is stuck",
            "Hi Sam, my bus is stuck, so I'll be 5 minutes late on Tuesday. Sorry!",
        ),
    ),
    "ko": (("동료에게 회의에 5분 늦는다고 문자 써줘", "죄송합니다. 회의에 5분 정도 늦을 것 같습니다."),),
}


def chatter(language: str) -> Role:
    instruction = "You are a research assistant. Be brief, and do exactly what is asked."
    if language in LANGUAGE_NAMES:
        instruction += f" Write in {LANGUAGE_NAMES[language]}, unless another language is asked for."
    return Role("chat", instruction, _NOTES.get(language, ()))


def reworking(text: str, request: str, instructions: str) -> str:
    """The prompt for REWORKER."""
    return f"Text: {text}\nRequest: {request}\n{instructions}".strip()
