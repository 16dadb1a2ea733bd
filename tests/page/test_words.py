import ast
import re

from question_answering.launch import APP
from question_answering.llm.catalog import ENTRIES
from question_answering.messages import catalogue
from question_answering.settings import Settings
from question_answering.strategies.registry import STRATEGIES
from question_answering.tools.registry import entries
from question_answering.ui import words
from question_answering.ui.conversation_list import EXPORTS
from question_answering.ui.sidebar import MEMORIES
from question_answering.ui.tool_names import FACES

NAMES = {"", "arXiv", "YouTube", "Python", "Google", "SearXNG", "Wolfram|Alpha", "Markdown", "JSON", "BibTeX"}
PLACEHOLDER = re.compile(r"\{\w*\}")


def nodes(paths):
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


def test_the_korean_words_are_exactly_those_that_the_page_says():
    calls = [node for node in nodes(APP.parent.glob("ui/*.py")) if isinstance(node, ast.Call)]
    said = {getattr(call.args[0], "value", None) for call in calls if getattr(call.func, "id", "") == "say"}
    said = {text for text in said if isinstance(text, str)} | {*MEMORIES.values(), *EXPORTS.values()}
    said |= {text for face in FACES.values() for text in (face.label, face.example)}

    assert said - NAMES == catalogue("ko", "page").keys()


def test_every_sentence_of_an_answer_is_in_the_korean_catalogue_and_no_other_is():
    paths = [path for path in APP.parent.rglob("*.py") if "import say" in path.read_text(encoding="utf-8")]
    found = nodes(path for path in paths if path.parent.name != "ui")
    calls = [node for node in found if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say"]
    said = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}
    said = {text for text in said if " " in text}
    written = {node.value for node in nodes(APP.parent.rglob("*.py")) if isinstance(node, ast.Constant)}

    assert said - catalogue("ko").keys() == set()
    assert catalogue("ko").keys() - catalogue("ko", "relayed").keys() - written == set()


def test_a_translation_has_the_placeholders_of_its_english():
    for english, korean in catalogue("ko").items():
        assert set(PLACEHOLDER.findall(english)) == set(PLACEHOLDER.findall(korean))


def test_the_default_tools_and_strategy_and_every_model_are_described_in_korean(monkeypatch):
    monkeypatch.setattr(words, "language", lambda: "ko")
    settings = Settings()
    texts = [entry.help for entry in entries(settings) if entry.name in settings.tools]
    texts += [STRATEGIES[settings.strategy].help]
    texts += [entry.summary for entry in ENTRIES]

    assert [text for text in texts if words.relay(text) == text] == []
    assert words.relay("a{0}.pdf is empty.") == "a{0}.pdf: 빈 파일입니다."


def test_every_translated_message_still_exists_below_the_page():
    def template(node):
        return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)

    found = nodes(APP.parent.rglob("*.py"))
    source = "\n".join(
        [node.value for node in found if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        + [template(node) for node in found if isinstance(node, ast.JoinedStr)]
    )
    messages = catalogue("ko", "relayed")
    endings = {english: re.split(r"\{\w+\}(?: to | was not read: )?", english) for english in messages}

    assert [
        english for english, parts in endings.items() if not all(p.strip(" .") in source for p in parts)
    ] == []
