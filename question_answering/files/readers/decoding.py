"""Bytes as text. A file that is not in Unicode does not say what it is in, so the user's language decides."""

import locale
import os
import re

from question_answering.errors import Unreadable
from question_answering.run import current_run
from question_answering.settings import load_settings

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_COMMON = ("cp1252", "cp949", "cp932")
_FOREIGN = ("gb18030", "big5", "big5hkscs", "cp1251")  # a few letters of anything look like these
_OF_LANGUAGES = {
    "ko": ("cp949",),
    "ja": ("cp932",),
    "zh": ("gb18030", "big5hkscs"),
    "ru uk be bg mk sr": ("cp1251",),
    "pl cs sk hu sl hr ro": ("cp1250",),
    "el": ("cp1253",),
    "tr": ("cp1254",),
    "he": ("cp1255",),
    "ar fa ur": ("cp1256",),
    "et lv lt": ("cp1257",),
    "vi": ("cp1258",),
    "th": ("cp874",),
}
_SOME_EVIDENCE = 0.01  # chardet gives less where a file has too few letters to go by
_PLAIN_EVIDENCE = 0.1
_NAME = re.compile(
    r"(?<![a-z\d])(cp(?:874|9(?:32|36|49|50)|125\d)|windows-125\d|gbk|gb(?:18030|2312)|big5|euc-(?:kr|jp)"
    r"|shift[-_]jis|latin-?1|iso-8859-\d\d?|koi8-[ru])(?![a-z\d])"
)


def named_encoding() -> str:
    """The last that the user has named in this conversation."""
    run = current_run()
    said = [*(turn.text for turn in run.history if turn.type == "human"), run.question]
    return next(reversed(_NAME.findall(" ".join(said).lower())), "")


def own_encodings() -> tuple[str, ...]:
    """Those of the request's language, or else of this computer's."""
    system = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    for language in (current_run().language, system[:2]):
        for languages, encodings in _OF_LANGUAGES.items():
            if language in languages.split():
                return encodings
    page = locale.getencoding()  # on Windows, what Excel saves in
    return next((known for known in _OF_LANGUAGES.values() if page in known), ("cp1252",))


def decode(data: bytes, *, declared: bool = False) -> str:
    return decode_and_tell(data, declared=declared)[0]


def decode_and_tell(data: bytes, *, declared: bool = False) -> tuple[str, str]:
    """The text, and its encoding if that was a guess. A web page may have `declared` any."""
    import chardet

    own = own_encodings()
    found = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=None if declared else {*_UNICODE, *_COMMON, *_FOREIGN, *own},
        prefer_superset=True,
        no_match_encoding=own[0],
    )
    encoding, guess = found[0]["encoding"] or "utf-8", ""
    if not (declared or encoding.lower() in _UNICODE or data.isascii()):
        evidence = {
            (one["encoding"] or "").lower().replace("windows-", "cp"): one["confidence"] for one in found
        }
        likely = (
            name
            for name, confidence in evidence.items()
            if confidence >= (_PLAIN_EVIDENCE if name in _FOREIGN and name not in own else _SOME_EVIDENCE)
        )
        chosen = load_settings().encoding
        encoding = chosen or named_encoding() or next(filter(None, likely), own[0])
        guess = "" if chosen else encoding.upper().replace("WINDOWS-", "CP")
    try:
        return data.decode(encoding), guess
    except UnicodeError:
        raise Unreadable("it is not text in a known encoding. Save it as UTF-8, or set QA_ENCODING") from None
    except LookupError:
        raise Unreadable("QA_ENCODING is not the name of an encoding, such as cp949 or cp1252") from None
