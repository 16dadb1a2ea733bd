import json

import jsonschema
import pytest
from langchain_core.utils.function_calling import convert_to_openai_function
from llguidance import LLMatcher

from question_answering.asking import Json
from question_answering.llm.sampling import grammar_for
from question_answering.settings import Settings
from question_answering.tools.registry import load_tools
from question_answering.traits import traits_of


@pytest.mark.parametrize(
    "name", ["today", "weather", "arxiv", "news", "youtube", "wolfram-alpha", "python_repl"]
)
def test_a_tool_shows_the_model_only_what_the_decoder_lets_it_write(name):
    [tool] = load_tools([name], Settings(wolfram_app_id="key"))
    schema = {**convert_to_openai_function(tool)["parameters"], "additionalProperties": False}
    assert LLMatcher.validate_grammar(grammar_for(Json(schema))) == ""
    assert traits_of(tool).argument_examples
    for _, written in traits_of(tool).argument_examples:
        arguments = json.loads(written)
        jsonschema.validate(arguments, schema)
        assert list(arguments) == [
            key for key in tool.args if key in arguments
        ]  # the decoder fixes the order
