"""The page's entry script: `streamlit run question_answering/app.py`."""

import sys
from pathlib import Path

# Streamlit puts this folder first on the path, where its modules would hide libraries of the same
# name, and leaves out the folder above, which a checkout needs.
PACKAGE = Path(__file__).absolute().parent
if sys.path[-1] != str(PACKAGE):
    others = [entry for entry in sys.path if entry != str(PACKAGE)]
    sys.path[:] = [*dict.fromkeys([*others, str(PACKAGE.parent)]), str(PACKAGE)]

from question_answering.ui.page import draw_page  # noqa: E402

draw_page()
