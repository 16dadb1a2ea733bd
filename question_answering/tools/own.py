"""The caller's own LangChain tools and retrievers."""

import re

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool

from question_answering.errors import InputError
from question_answering.evidence.source import Findings, Source
from question_answering.traits import Traits, make_tool


def adopt(extra: object) -> BaseTool:
    if isinstance(extra, BaseTool):
        return extra
    if not isinstance(extra, BaseRetriever):
        raise InputError(
            f"extra_tools takes LangChain tools and retrievers, not {extra!r}. Put @tool on a function."
        )

    def search(query: str) -> Findings:
        """Search the user's collection for facts."""
        return Findings(tuple(map(_as_source, extra.invoke(query))))

    name = re.sub(r"[^\w-]", "-", extra.name or "search")
    return make_tool(name, search, Traits(searches=True, alongside=True, takes_request=True, outside=False))


def _as_source(document: Document) -> Source:
    url = str(document.metadata.get("source") or "")
    return Source(
        str(document.metadata.get("title") or url or "Untitled"), url, document.page_content, private=True
    )
