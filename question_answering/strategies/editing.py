"""Telling a request to edit a text from one for research. The text may be unpublished, so it reaches no tool."""

import re

_DRAFT = (
    r"(?:grammar|spelling|wording|english|writing|typos?|abstract|intro\w*|sentences?|paragraphs?|passage|text|"
    r"draft|essay|e-?mail|following)"
)
_THIS = rf"(?: (?:this|these|that|it|(?:the|my|our|any|for) (?:\w+ )?{_DRAFT}|{_DRAFT})\b|\W*$)"
_DO_IT = r"(?: ?좀)? ?(?:해 ?[줘주봐]|부탁)"
_EDITS = re.compile(
    r"\b(?:rewrite|rephrase|reword|proofread(?:ing)?|paraphrase|copy-?edit|translate|grammatically)\b"
    rf"|\b(?:shorten|polish|simplify|edit|revise|review|fix|correct|improve|tighten){_THIS}"
    rf"|\bcheck (?:the |my |for )?{_DRAFT}|\bmake (?:this|it|my \w+) \w"
    rf"|(?:번역|영작|교정|수정|첨삭)(?:{_DO_IT}|\W*$)"
    r"|[어글체]로(?: 바꿔| 옮겨| 써|$)|다듬어|고쳐 ?[줘주봐]|맞춤법 ?(?:좀|검사|확인)",
    re.IGNORECASE,
)
_SUMS_UP = re.compile(
    rf"\b(?:summari[sz]e|tl;?dr)(?:{_THIS}|.{{0,40}} (?:below|above)\b)"
    r"|^ ?(?:(?:이거|이|다음|아래|위)\S* (?:\S+ )?)?(?:짧게 |간단히 |\S+ ?줄로 )?(?:요약|정리)"
    rf"(?:{_DO_IT}|\W*$)",
    re.IGNORECASE,
)
_ABOUT_A_THING = re.compile(r"\s*(?:wh|how (?!(?:do|can|should|would) (?:i|you|we)\b))", re.IGNORECASE)
NAMES_A_FILE = re.compile(r"\b(?:uploaded|attached|files?|pdfs?)\b|첨부|올린|업로드|파일", re.IGNORECASE)
_BREAK = re.compile(r"""[:\n"“”]|[.?!] | [-–—] | ['‘]""")
_URL_OR_TITLE = re.compile(r"""https?://\S+|["“](?:[A-Z\d][^\s"”]* |[a-z]{1,4} ){0,11}[A-Z][^\s"”.]*["”]""")
_EDITS_LAST = re.compile(
    r"^(?:please |(?:can|could) you (?:please )?)?(?:translate\b|how do you say|"
    r"(?:rewrite|rephrase|reword|proofread|paraphrase|shorten|polish|simplify|summari[sz]e|edit|make|put|say) "
    r"(?:that|it|your|this(?= more| less|(?: (?!paper|chapter)\w+er)?\W*$))\b)"
    r"|^(?:shorter|simpler)(?:,? please)?\W*$"
    rf"|(?:번역|영작){_DO_IT}|[어글체]로 (?:바꿔|옮겨)|다듬어 ?[줘주봐]"
    r"|^(?:그거|이거|방금 거)? ?(?:좀|조금)? ?더 (?:짧게|쉽게)",
    re.IGNORECASE,
)


def is_rewording(request: str) -> bool:
    """Of a text that comes with it, or of the last answer."""
    return brings_text(request) or bool(_EDITS_LAST.search(request))


def brings_text(request: str) -> bool:
    """One part of it asks for an edit, and the others are long enough to be the text."""
    parts = _BREAK.split(_URL_OR_TITLE.sub("", request))
    words = sum(len(part.split()) for part in parts)
    for part in parts:
        rest = 0 if _ABOUT_A_THING.match(part) else words - len(part.split())
        if rest >= 3 and _EDITS.search(part):
            return True
        if rest >= 7 and _SUMS_UP.search(part) and not NAMES_A_FILE.search(part):
            return True
    return False
