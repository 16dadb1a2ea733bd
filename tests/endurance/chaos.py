"""A model that says anything its shape allows, text that is hard on parsers, and what must hold regardless."""

import json
import re
import string
import time
from dataclasses import replace
from html import escape
from re import _parser as regex

from hypothesis import HealthCheck, settings
from pydantic import TypeAdapter

from question_answering.asking import Json, Lines, OneOf
from question_answering.events import Result
from question_answering.prompts.understanding import PUBLIC_QUESTION
from question_answering.request import PUBLIC
from tests.scripted import ScriptedModel
from tests.services import STALL, Response

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))

# fmt: off
WORDS = [
    "Alder lighthouse", "Maren Voss", "The", "was built by", "is a", "in", "and", "or", "of", "not", "He", "It", "who",
    "1871", "4 June 1890", "31 February 0000", "480 metres", "1,200.50", "20%", "$5", "-0", "1e999", "9" * 30, "1/0", "2**3",
    "(born", "(1890–1950)", "U.S.", "J. R.", "O'Neil's", "known as", "yes", "unknown",
    "한강은", "서울에서", "1871년", "東京",
    "İß", "ǅ", "²", "½", "٣", "Ⅷ", "é", "\u0301", "\u200b", "\u202e", "\xa0", "\u2028", "😀", "\0", "\x1b[2J", "\ud83d",
    "[1]", "[99]", "[1, 7]", "x[7]", "#E1", "#E9", "{0}", "%s", "\\", "\\1", "<|im_end|>", "<img src=x>", "![a](b)", "```",
    ".", ". ", ",", ";", ":", "?", "(", ")", '"', "'", "-", "_", "*", "|", "\n", "\r", "\t", "\n## ", "\n| Year: ", "",
]
QUESTIONS = [
    "Who built the Alder lighthouse?", "When was the builder of the Alder lighthouse born?", "How tall is it?",
    "Which is older, the Alder lighthouse or Maren Voss?", "Are Maren Voss and Ada Lind from the same country?",
    "Explain how the Alder lighthouse works", "What is 20.5% of 500?", "Make that shorter", "Hello",
    "How many years after 1850 was the Alder lighthouse built?", "Alder 등대는 누가 지었나요?",
    "What is the weather in Paris?", "Any news of the Alder lighthouse?", "Find videos about lighthouses",
]
# fmt: on


def odd_text(random, most=30):
    words = random.choices(WORDS[:14] * 4 + WORDS, k=random.randint(0, most))
    return "".join(word + random.choice(("", " ", " ", " ", " ")) for word in words)


class _AnyRole(dict):
    def __contains__(self, role):
        return True

    def __missing__(self, role):
        return self["any"]


def erratic_model(random, **details):
    def reply(request):
        shape, said = request.shape, odd_text(random)
        if random.random() < 0.5:  # as models do, it repeats some of its prompt
            said = random.choice(request.turns[-1].split("\n"))[:600]
        said = said.encode(errors="replace").decode()
        if isinstance(shape, OneOf):
            # Or most runs would end as talk, before any tool is used.
            likely = [option for option in shape.options if option in PUBLIC | {PUBLIC_QUESTION}]
            return random.choice(likely if likely and random.random() < 0.7 else shape.options)
        if shape is None or random.random() < 0.02:  # only a model without a grammar breaks its shape
            return said
        if isinstance(shape, Lines):
            patterns = shape.patterns[: random.randint(shape.required, len(shape.patterns))]
            return "\n".join(_matching(regex.parse(pattern), said, random) for pattern in patterns)
        assert isinstance(shape, Json)
        parts = shape.schema.get("properties", {})
        texts = {name: part for name, part in parts.items() if part.get("type") == "string"}
        return json.dumps({name: _argument(part, said, random) for name, part in texts.items()})

    model = ScriptedModel(**details)
    model.script = _AnyRole(any=reply)
    return model


def _argument(schema, said, random):
    if pattern := schema.get("pattern"):
        return _matching(regex.parse(pattern.strip("^$")), said, random)
    return random.choice(schema.get("enum", [said]))


def _matching(parts, said, random):
    """Text for a parsed pattern, made of `said` where the pattern leaves the choice."""
    text = ""
    for kind, value in parts:
        if kind is regex.LITERAL:
            text += chr(value)
        elif kind is regex.BRANCH:
            text += _matching(random.choice(value[1]), said, random)
        elif kind is regex.SUBPATTERN:
            text += _matching(value[3], said, random)
        elif kind is regex.MAX_REPEAT:
            least, most, inner = value
            if len(inner) == 1 and inner[0][0] in (regex.IN, regex.NOT_LITERAL):
                free = "".join(_allowed(inner[0], said))[:most]
                text, least, most = text + free, max(least - len(free), 0), 0
            count = random.randint(least, max(least, min(most, 3)))
            text += "".join(_matching(inner, said, random) for _ in range(count))
        else:
            text += random.choice(_allowed((kind, value), string.printable))
    return text


def _allowed(character_class, text):
    return re._compiler.compile(regex.SubPattern(regex.State(), [character_class])).findall(text)


_RESULT = TypeAdapter(Result)


def check(result, events):
    """The result is valid, can be sent, is what was streamed, and each of its citations resolves."""
    _RESULT.dump_json(_RESULT.validate_python(result, strict=True))
    assert "".join(event.text for event in events if event.kind == "answer_text") == result["output"]
    assert result["output"].strip() or result["status"] == "cut_short", "no text"
    started, finished = (
        sorted(event.id for event in events if event.kind == kind)
        for kind in ("step_started", "step_finished")
    )
    assert started == finished == list(range(1, len(result["steps"]) + 1))
    numbers = [source["n"] for source in result["sources"]]
    assert numbers == list(range(1, len(numbers) + 1))
    assert all(f"[{n}]" in result["output"] for n in numbers)
    if numbers:
        assert {int(n) for n in re.findall(r"(?<!\S)\[(\d+)\]", result["output"])} <= set(numbers), (
            "a stray mark"
        )


def misbehave(services, random):
    """From now on, a third of the replies stall, reset, rate-limit or are rubbish. No address is ever altered."""
    healthy = services.answer

    def answer(seen):
        reply, roll = healthy(seen), random.random()
        if roll < 0.01:
            return STALL
        if roll < 0.05:
            time.sleep(0.05)
        elif roll < 0.11:
            return replace(reply, reset=True)
        elif roll < 0.13:
            waits = ["0", "1", "soon", "Fri, 31 Dec 1999 23:59:59 GMT", "Fri, 31 Dec 99999 23:59:59 GMT"]
            # arXiv is left alone for a minute after a 429 that names no time.
            return Response("", 429, {"Retry-After": "1" if seen.path == "/arxiv" else random.choice(waits)})
        elif roll < 0.15:
            return Response("Oops", random.choice([204, 304, 403, 404, 500, 503]))
        elif roll < 0.21:
            bodies = [random.randbytes(999), b"%PDF-1.7\n", b"PK\3\4", "", "null", "[" * 9999, "<p>" * 999]
            return Response(random.choice(bodies), headers=random.choice([{}, {"Content-Encoding": "gzip"}]))
        elif roll < 0.33:
            return replace(reply, body=spoiled(reply.body, random))
        return reply

    services.answer = answer


def spoiled(value, random):
    """The same reply, with odd text in it and parts missing or of the wrong type."""
    if isinstance(value, str) and "<" in value:
        return value.replace("Maren Voss", escape(odd_text(random)))
    if isinstance(value, list):
        return [spoiled(item, random) for item in value]
    if not isinstance(value, dict):
        return value
    odd = [None, 7, [], {}, ["x"], "", odd_text(random, 5)]
    return {
        key: random.choice(odd) if random.random() < 0.15 else spoiled(item, random)
        for key, item in value.items()
        if random.random() < 0.95
    }
