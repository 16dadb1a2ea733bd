"""Bytes as text. A file that is not in Unicode does not say what it is in, so the user's language decides."""

import locale
import os

from question_answering.errors import Unreadable
from question_answering.run import current_run
from question_answering.settings import load_settings

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# With more to choose from, a short Korean text is taken for Chinese or Thai.
_COMMON = ("cp1252", "cp949", "cp932")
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
    among = None if declared else {*_UNICODE, *_COMMON, *own}
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=among, prefer_superset=True, no_match_encoding=own[0]
    )
    encoding, guess = found["encoding"] or "utf-8", ""
    if not (declared or encoding.lower() in _UNICODE or data.isascii()):
        chosen = load_settings().encoding
        encoding = chosen or (encoding if found["confidence"] >= _SOME_EVIDENCE else own[0])
        guess = "" if chosen else encoding.upper().replace("WINDOWS-", "CP")
    try:
        return data.decode(encoding), guess
    except UnicodeError:
        raise Unreadable("it is not text in a known encoding. Save it as UTF-8, or set QA_ENCODING") from None
    except LookupError:
        raise Unreadable("QA_ENCODING is not the name of an encoding, such as cp949 or cp1252") from None
