"""The real entry script, with a scripted model in place of a loaded one."""

import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
if str(ROOT) not in sys.path:
    sys.path.append(str(ROOT))

from question_answering import doctor  # noqa: E402
from question_answering.llm import loading  # noqa: E402
from tests.page.script import scripted_model  # noqa: E402

loading.load_llm = scripted_model
doctor.unreachable = lambda tools, settings: []  # tests count the requests that services get
runpy.run_path(str(ROOT / "question_answering" / "app.py"))
