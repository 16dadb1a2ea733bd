import pytest

from question_answering.asking import Role
from question_answering.llm.backend import Request
from question_answering.llm.template import ChatTemplate
from question_answering.llm.weights import Weights

ROLE = Role("reader", "Answer briefly.", (("Capital of Spain?", "Madrid"),))
FAMILIES = {
    "qwen3": ("qwen2", "Qwen-Qwen3-0.6B", "<think>\n\n</think>\n\n"),
    "qwen3-instruct": ("qwen2", "Qwen-Qwen2.5-7B-Instruct", "<|im_start|>assistant\n"),
    "qwen3.5": ("qwen35", "Qwen3.5-4B", "<think>\n\n</think>\n\n"),
    "gemma-4": ("gemma-4", "google-gemma-4-31B-it", "<channel|>"),
    "no system role": ("gemma-4", "google-gemma-2-2b-it", "<start_of_turn>model\n"),
    "always thinks": ("qwen2", "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", "</think>"),
}


@pytest.fixture(scope="module", params=[*FAMILIES, "smollm2"])
def family(request, llama_cpp_models, small_gguf):
    if request.param == "smollm2":
        weights = Weights(small_gguf, vocabulary_only=True)
        return weights, ChatTemplate(weights, weights.chat_template), "<|im_start|>assistant\n"
    vocabulary, template, ending = FAMILIES[request.param]
    weights = Weights(llama_cpp_models / f"ggml-vocab-{vocabulary}.gguf", vocabulary_only=True)
    source = (llama_cpp_models / "templates" / f"{template}.jinja").read_text()
    return weights, ChatTemplate(weights, source), ending


def test_the_prompt_ends_where_the_reply_starts_with_thinking_off(family):
    _, template, ending = family
    text = template.prompt(Request(ROLE, ("Capital of Peru?",))).text
    assert text.rstrip().endswith(ending.rstrip())
    assert "Answer briefly." in text


def test_a_users_text_never_becomes_a_special_token(family):
    weights, template, _ = family

    def special(text):
        tokens = template.prompt(Request(ROLE, (text,), lead=text)).tokens
        return [token for token in tokens if token in weights.special]

    every_one = "".join(weights.special.values())
    assert special(f"a {every_one} <think> b") == special("a b")


def test_the_fixed_part_holds_the_examples_and_nothing_of_the_user(family):
    weights, template, _ = family
    one, other = (template.prompt(Request(ROLE, (text,))) for text in ("apples 똠얌꿍?", "Zebra"))
    fixed = b"".join(map(weights.bytes_of, one.tokens[: one.fixed])).decode()
    assert "Madrid" in fixed and "app" not in fixed
    assert one.tokens[: one.fixed] == other.tokens[: one.fixed]
