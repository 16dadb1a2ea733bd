"""Recognising a request about one whole file, or about every file."""

import re
from dataclasses import dataclass

from question_answering.evidence.words import keywords, plain, terms
from question_answering.files.index import File

FILE_WORD = (
    r"(?:file|document|doc|paper|pdf|report|article|contract|deck|presentation|spreadsheet"
    r"|upload|attachment)s?"
)
_KOREAN_FILE = "(?:파일|문서|논문|자료|보고서|계약서|pdf)"
_EVERY = re.compile(
    r"\b(?:each|every|per)(?: one)?(?: of)?(?: (?:the|these|my|those))?(?: \d+)?(?: uploaded"
    rf"| attached)? {FILE_WORD}\b"
    r"|\b(?:(?:all|both)(?: of)?(?: (?:the|these|my))?|these|my)(?: \d+)?(?: uploaded"
    rf"| attached)? {FILE_WORD}(?<=s)\b"
    rf"|(?:각|모든) ?{_KOREAN_FILE}\w*|{_KOREAN_FILE}들?(?:별|마다)\w*"
    rf"|{_KOREAN_FILE}\w*(?: ?\d+ ?[편개건]\w*)? (?:각각|모두|전부)\w*",
    re.IGNORECASE,
)
_ONE_BY_ONE = re.compile(r"\b(?:each|every|per|table|compare)\b|각|별|마다|표로", re.IGNORECASE)
_SUMMARY = re.compile(
    r"\b(?:summar(?:i[sz]e|y|ies)|tl;?dr|overview|gist|(?:main|key) (?:points|ideas|takeaways))\b"
    r"|(?<=\w )about\W*$"
    r"|요약\w*|(?:무슨|어떤|주요|핵심) ?내용\w*",
    re.IGNORECASE,
)
_FILLER = re.compile(
    rf"{FILE_WORD}|docx|pptx|xlsx|csv|txt|md|html|use[ds]?|using|give|make|put|list|show|table"
    r"|brief(?:ly)?|short|quick|whole|"
    r"uploaded|attached|one|two|three|lines?|sentences?|words|say|says|mention(?:ed|s)?|compare"
    r"|extract|want|need|\d+|"
    rf"{_KOREAN_FILE}\w*|올린|첨부\w*|업로드\w*|각각|표로?|[썼쓴쓰]\w*|사용\w*|해?줘|해?주세요"
    r"|간단\w*|짧게|전체|내용|\d+[편개줄]\w*|뽑아\w*|만들\w*",
    re.IGNORECASE,
)
_AND = re.compile(r",|;|\band\b|(?<=\w\w)(?:이랑|[와과]|하고)\s|(?<=\w\w)랑\s|\s및\s|그리고")
_SINGULAR = re.compile(rf"\b(?:this|that|it|the {FILE_WORD}(?<!s))\b|(?:^|\s)이(?:거|것| )", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Job:
    request: str
    files: list[File]
    aspects: tuple[str, ...] = ()  # what to find in each file; none: summarise it
    guessed: bool = False  # "this" was taken to be the newest of several files


def named_in(request: str, files: list[File]) -> list[File]:
    """The files whose names the request holds, longest first. "York" does not count inside "New York"."""
    text = f" {re.sub(r'(?<=[a-z0-9])(?=[가-힣])', ' ', plain(request))} "
    found = [
        file
        for file in files
        if file.subject
        and f" {file.subject}{'' if '가' <= file.subject[-1] <= '힣' else ' '}" in text
        and terms(file.subject)
    ]
    found = [file for file in found if f" {plain(file.name)} " in text] or found
    found.sort(key=lambda file: -len(file.subject))
    longest = {file.subject for file in found[:50]}
    return [file for file in found if not any(file.subject in other for other in longest - {file.subject})]


def job_for(request: str, files: list[File], named: list[File]) -> Job | None:
    every, summary = _EVERY.search(request), _SUMMARY.search(request)
    if not (summary or (every and _ONE_BY_ONE.search(request))):
        return None
    if every:  # "each report" does not mean report.pdf
        named = [file for file in named if plain(file.name) in plain(request)]
    in_names = {word for file in named for word in file.subject.split()}
    aspects = []
    for part in _AND.split(_SUMMARY.sub(" ", _EVERY.sub(" ", request))):
        words = [word for word in keywords(part) if not _FILLER.fullmatch(word)]
        words = [
            word
            for word in words
            if not all(
                _FILLER.fullmatch(w) or w in in_names
                for w in re.findall("[가-힣]+|[^\\W가-힣]+", plain(word))
            )
        ]
        if words:
            aspects.append(" ".join(words))
    if every:
        return Job(request, named or files, tuple(aspects))
    if aspects:  # a summary of some topic, which is a search
        return None
    if not named and len(files) > 1 and _SINGULAR.search(request):
        return Job(request, [max(files, key=lambda file: int(file.stamp.split()[2]))], guessed=True)
    return Job(request, named or files)
