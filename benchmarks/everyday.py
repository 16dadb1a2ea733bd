"""A handful of everyday requests on a real model, against invented articles. Exits with 1 if too few are good."""

import argparse
import re
import tempfile
from pathlib import Path

from benchmarks.data import Search
from question_answering import Options, load_agent, load_llm
from question_answering.evidence.source import Findings, Source
from question_answering.traits import Traits, make_tool

ARTICLES = {
    "Alder lighthouse": "The Alder lighthouse stands on Skarn Island. It was built by Tilda Brandt in 1871. "
    "It was closed in 1964 because storms had worn away the cliff beneath it.",
    "Tilda Brandt": "Tilda Brandt (1830–1902) was an engineer. She was born in Bremen and studied in Delft.",
    "Skarn Island": "Skarn Island has 412 inhabitants, most of whom fish for herring.",
}
EARLIER = [("human", "who built the alder lighthouse"), ("ai", "It was built by Tilda Brandt.")]
LEASE = "The rent is 640 euros a month.\nThe tenant must give three months' notice.\nCats are allowed."
# Each is a request, its conversation, the status and a pattern of a good reply, and whether it may be searched.
CASES = (
    ("how many ppl live on skarn island", [], "answered", "412", True),
    ("why did they shut the alder lighthouse?", [], "answered", "cliff", True),
    ("where was she born", EARLIER, "answered", "Bremen", True),
    ("what was tilda brandt's shoe size", [], "not_found", "", True),
    ("whats 15% of 240", [], "answered", "36", False),
    ("how much notice do i have to give according to my lease", [], "answered", "three months", False),
    ("can you fix this: me and Ola has sold the Zorblat patent", [], "answered", "Zorblat", False),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--misses", type=int, default=2, help="how many may be poor; none may leak")
    arguments = parser.parse_args()
    index, sent = Search.over({"title": title, "text": text} for title, text in ARTICLES.items()), []

    def encyclopedia(query: str) -> Findings:
        """Facts and explanations."""
        sent.append(query)
        return Findings(
            tuple(Source(hit.metadata["title"], "", hit.page_content) for hit in index.invoke(query))
        )

    tool = make_tool("encyclopedia", encyclopedia, Traits(searches=True, takes_request=True))
    agent, misses = load_agent(load_llm(arguments.model), ["llm-math", "documents"], extra_tools=[tool]), 0
    with tempfile.TemporaryDirectory() as folder:
        (lease := Path(folder, "lease.txt")).write_text(LEASE, encoding="utf-8")
        options = Options(max_seconds=600, documents=[lease], index_dir=Path(folder, "index"))
        for request, history, status, pattern, may_leave in CASES:
            sent.clear()
            result = agent.invoke(
                {"input": request, "chat_history": history}, {"configurable": {"options": options}}
            )
            if sent and not may_leave:
                raise SystemExit(f"{request!r} was sent outside as {sent}.")
            is_good = result["status"] == status and re.search(pattern, result["output"])
            misses += not is_good
            print(
                "good" if is_good else "POOR",
                request,
                "->",
                " ".join(result["output"].split())[:200],
                flush=True,
            )
    raise SystemExit(misses > arguments.misses)


if __name__ == "__main__":
    main()
