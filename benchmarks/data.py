"""Question files, and the one search that every compared system gets."""

import json
import random
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from question_answering.evidence.words import terms

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    if not path.is_file():
        raise SystemExit(f"{path} is missing. docs/benchmarks.md says how to get the data and lay it out.")
    with path.open(encoding="utf-8-sig") as file:
        return [json.loads(line) for line in file if line.strip()]


class Search(BaseRetriever):
    """BM25 over titles and texts, returning three."""

    name: str | None = "search"
    rows: list[Row]
    index: Any
    hidden: frozenset[str] = frozenset()  # titles that are never returned

    @classmethod
    def over(cls, rows: Iterable[Row]) -> "Search":
        rows = list(rows)
        index = sqlite3.connect(":memory:", check_same_thread=False)
        index.execute("CREATE VIRTUAL TABLE corpus USING fts5(words)")
        texts = [(at, " ".join(terms(f"{row['title']} {row['text']}"))) for at, row in enumerate(rows)]
        index.executemany("INSERT INTO corpus(rowid, words) VALUES (?, ?)", texts)
        return cls(rows=rows, index=index)

    def _get_relevant_documents(self, query: str, **kwargs: Any) -> list[Document]:
        match = " OR ".join(f'"{word}"' for word in dict.fromkeys(terms(query))) or '""'
        hits = self.index.execute(
            "SELECT rowid FROM corpus WHERE corpus MATCH ? ORDER BY rank LIMIT 12", (match,)
        )
        found = [self.rows[at] for (at,) in hits.fetchall() if self.rows[at]["title"] not in self.hidden]
        return [Document(row["text"], metadata={"title": row["title"]}) for row in found[:3]]


def squad_set(path: Path) -> tuple[list[Row], list[Row]]:
    """A file in SQuAD's format, such as KorQuAD, as (whole articles, questions in a fixed random order)."""
    corpus, questions = [], []
    for article in json.loads(path.read_text(encoding="utf-8"))["data"]:
        title = article["title"].replace("_", " ")
        corpus.append({"title": title, "text": "\n".join(part["context"] for part in article["paragraphs"])})
        questions += [
            {
                "question": item["question"],
                "answers": [a["text"] for a in item["answers"]],
                "gold_titles": [title],
            }
            for part in article["paragraphs"]
            for item in part["qas"]
        ]
    random.Random(0).shuffle(questions)
    return corpus, questions
