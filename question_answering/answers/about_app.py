"""Questions about this app, answered from its own state. The model only tells which is asked."""

from collections.abc import Mapping

from langchain_core.tools import BaseTool

from question_answering.asking import OneOf
from question_answering.messages import say
from question_answering.prompts.answers import GUIDE
from question_answering.run import current_run
from question_answering.traits import traits_of

FILES = "files"


def topic_of(message: str) -> str:
    return (
        current_run().model.ask(GUIDE, message[:300], OneOf(tuple(topic for _, topic in GUIDE.examples))).text
    )


def describe(topic: str, tools: Mapping[str, BaseTool], model_name: str) -> str:
    outside = [name for name, tool in tools.items() if traits_of(tool).outside]
    switched_on = (
        say("These tools are on: {tools}.", tools=", ".join(tools)) if tools else say("No tool is on.")
    )
    if topic == FILES:
        return say("I have no files to read. Drop some on the question box, and switch on My files.")
    if topic == "history":
        return say(
            "The page saves every conversation. Reopen, search, export or delete them under Conversations in the "
            "sidebar. Questions asked from a terminal or from Python are not saved."
        )
    if topic == "model":
        return say(
            "I am a research assistant, and the model that writes my answers is {model}.", model=model_name
        )
    if topic == "privacy" and outside:
        return say(
            "Short search queries go to these tools: {tools}. Your files, and text that you give me to work on, "
            "go to none of them unless you ask for that.",
            tools=", ".join(outside),
        )
    if topic == "privacy":
        return say("No tool that sends anything to an outside service is on.")
    abilities = say(
        "I look up facts and explain things with checked citations, calculate, answer from your documents and "
        "spreadsheets, and edit your text."
    )
    return switched_on if topic == "tools" else f"{abilities} {switched_on}"
