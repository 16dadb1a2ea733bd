import pytest

from question_answering.llm.bound import bind
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.registry import load_tools


@pytest.fixture
def call():
    """Call a registry's only tool as the agent would."""

    def invoke(name, argument, model=None, **options):
        run = Run(options=Options(**options))
        run.bound_model = model and bind(model, run)
        with running(run):
            return load_tools([name], Settings())[0].invoke(argument)

    return invoke
