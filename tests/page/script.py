"""What the model says, and what Wikipedia holds, in the page's tests."""

import threading
from html import escape

from tests.scripted import USUAL, ScriptedModel, if_quoted, reads

ECHO = "Rewrite this: "  # the reply is the rest of the message
ENDLESS = ECHO + "on and on"
BUILDER = "Who built the Alder lighthouse?"
CURIE = "Marie Curie was a physicist and chemist. Marie Curie was born in Warsaw."
ORCHARD = "The orchard was planted by Tilda Brandt in 1902."
PREVIEWED = """<p id=out></p><img src="{url}/image"><script>
let seen; try {{ seen = top.localStorage.length; }} catch {{ seen = "sealed"; }}
fetch("{url}/fetch").catch(() => out.textContent = seen + " and offline");
</script>"""
TASKS = {
    ECHO: "edit",
    "terminal": "operate",
    "web page": "operate",
    "my notes": "file",
    "Summarise": "summary",
    "Who was": "explain",
    "code word": "chat",
    "?": "fact",
    "lighthouse": "fact",
    "": "chat",
}
ROUTES = {"": "wikipedia"}
ANSWERS = ("Tilda Brandt", "Maren Holt", "Maren Voss", "Warsaw")


def scripted_model(*args, **kwargs):
    script = {
        "understander": lambda request: _first_cued(TASKS, request),
        "router": lambda request: _first_cued(ROUTES, request),
        "next": if_quoted(*ANSWERS),
        "reader": if_quoted(*ANSWERS, reply=reads),
        "chat": _chat,
        "editor": _chat,
        "foreman": _foreman,
        "coder": _coder,
        "sorter": "fact",
        "examiner": "true",
        "rewriter": lambda request: USUAL["rewriter"](request).replace(" she ", " Marie Curie "),
        "planner": f"#E1 = wikipedia[{BUILDER}]\n#E2 = ddg-search[{BUILDER}]",
        "writer": _write,
        "summariser": "They talked.",
    }
    return ScriptedModel(script=script, seconds_per_word=0.01)


def _first_cued(replies, request):
    cued = (reply for cue, reply in replies.items() if cue in request.turns[-1])
    return next(filter(request.shape.accepts, cued), request.shape.options[0])


def _write(request):
    return next((s for s in (CURIE, ORCHARD) if s in request.turns[-1]), "unknown")


def _chat(request):
    last = request.turns[-1]
    if last.endswith(ENDLESS):
        return "And on it goes. " * 5000
    return last.partition(ECHO)[2] or "You said: " + " ".join(request.turns[::2])


def _foreman(request):
    asked = request.turns[-1].rpartition("Request: ")[2]
    return "run[echo hello > made.txt]" if "terminal" in asked else "write[index.html]"


def _coder(request):
    return PREVIEWED.format(url="http://" + request.turns[-1].splitlines()[-2].split()[-1])


def put_article(services, title, text):
    def wikipedia(params):
        if params["action"] == "parse":
            html = f'<div class="mw-parser-output"><p>{escape(text)}</p></div>'
            return {"parse": {"title": title, "pageid": 1, "text": html, "properties": {}}}
        return {"query": {"searchinfo": {"totalhits": 1}, "search": [{"ns": 0, "title": title, "pageid": 1}]}}

    services.replies["/wikipedia"] = wikipedia


def hold(services, name):
    """The service answers once the returned event is set."""
    released = threading.Event()
    services.replies[f"/{name}"] = lambda params: released.wait(60) and None
    return released


def pdf(*pages, extra=""):
    """Each page is its lines. PDFium builds the missing table of offsets itself."""
    kids = " ".join(f"{2 * number + 3} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for lines in pages:
        text = "BT /F 12 Tf 16 TL 72 720 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{extra}{font}/Contents {len(objects) + 2} 0 R"
        objects += [f"<<{page}>>", f"<</Length {len(text)}>>stream\n{text}\nendstream"]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
