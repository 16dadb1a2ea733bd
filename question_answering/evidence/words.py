"""Words, names and search terms, in English and Korean."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

STOP_WORDS = frozenset(
    """a about above after again all also am an and any are as at be because been before being between both
    but by can could did do does doing down during each either else few for from further had has have having
    he her here hers him his how i if in into is it its itself just many me more most much my no nor not now
    of off on once only or other our out over own please pls s same she should so some such t tell than that
    the their them then there these they this those through to too under until up us very was we were what
    when where whether which while who whom whose why will with would you your explain describe
    summarise summarize ll ve""".split()  # noqa: SIM905
)
_COMMANDS = frozenset("give list find show compare write search name using".split())  # noqa: SIM905
_OPENERS = frozenset(
    """according along although among approximately around aside besides despite following prior roughly since
    throughout unlike upon within without""".split()  # noqa: SIM905
)
_KOREAN_ASKING = re.compile(
    r"(무엇|뭐|뭔|무슨|누구|누가|어디|언제|얼마|어느|어떤|어떻|알려|설명해|말해|찾아|정리해).*|몇|왜|좀|그|이|것"
)
_KOREAN_PARTICLE = re.compile(
    r"(?<=\w\w)(에서는|에서의|으로는|이라는|입니까|인가요|에게서|으로|에서|에게|에는|부터|까지|보다|이란|라는|인가|"
    r"이야|은|는|이|가|을|를|의|에|와|과|로)$|(?<=\w)(은|는|을|를)$"
)
_UNSPACED = "가-힣\u3040-\u30ff\u4e00-\u9fff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_WORD = re.compile(r"\w+(?:[-.,]\w+)*")
_CAPITALISED = r"(?:[A-ZÀ-ÞĀ-ŽА-Я]\.|(?:St|Mr|Mrs|Dr|Jr)\.|[A-ZÀ-ÞĀ-ŽА-Я][\w&’'-]*)"
_JOINER = r"(?:of|the|de|del|della|der|di|da|du|la|le|van|von|bin|ibn|al|v\.|&)"
_NAME = re.compile(rf"(?<!\w){_CAPITALISED}(?: (?:{_JOINER} ){{0,2}}{_CAPITALISED}| \d{{1,3}}\b)*")
_QUOTED = re.compile(r"[\"“《「]\s?([^\"“”《》「」]{2,80})[\"”》」]")
_ACCENT = re.compile("[\u0300-\u036f]")

_STEMMER = Stemmer.Stemmer("english")
_STEMMER_LOCK = threading.Lock()


def language_of(text: str) -> str:
    """By script, outside quotation marks: "ko", "ja", or else "en"."""
    text = _QUOTED.sub("", text).strip() or text
    words = _WORD.findall(unicodedata.normalize("NFC", text))
    if re.search("[\u3040-\u30ff]", text):
        return "ja"
    korean = [bool(re.search("[가-힣]", word)) for word in words]
    # Korean borrows English nouns freely, but its verb comes last.
    share = sum(korean) / max(len(words), 1)
    asks_in_english = bool(words) and words[0].lower() in STOP_WORDS
    return "ko" if share >= 0.5 or (any(korean) and not asks_in_english and share >= 0.2) else "en"


def is_english(text: str) -> bool:
    """`language_of` goes by script. German shares that, but has accents and few of English's commonest words."""
    words = re.findall(r"[^\W\d]+", text[:1000].lower())
    foreign, common = sum(not word.isascii() for word in words), sum(word in STOP_WORDS for word in words)
    return 25 * foreign <= len(words) or (7 * common > len(words) > 4 * foreign)


def fold(text: str) -> str:
    """Without case or accents, and with Hangul composed."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


def plain(text: str) -> str:
    """For comparing phrases: folded words, one space apart."""
    return " ".join(re.findall(r"[^\W_]+", fold(text)))


def mentions(text: str, phrase: str) -> bool:
    wanted = plain(phrase)
    # A Korean particle may follow a name directly.
    end = "" if re.search("[가-힣]$", wanted) else " "
    spaced = re.sub(r"(?<=[a-z0-9])(?=[가-힣])", " ", plain(text)) if end else plain(text)
    return bool(wanted) and f" {wanted}{end}" in f" {spaced} "


def keywords(text: str) -> list[str]:
    """The content words as typed, without Korean particles."""
    words = _WORD.findall(unicodedata.normalize("NFC", text))
    kept = [word for word in words if word.lower() not in STOP_WORDS and not _KOREAN_ASKING.fullmatch(word)]
    return list(dict.fromkeys(without_particle(word) for word in kept))


def without_particle(word: str) -> str:
    return _KOREAN_PARTICLE.sub("", word)


def names(text: str) -> list[str]:
    """Quoted titles and runs of capitalised words."""
    found = [title.strip(" ,.") for title in _QUOTED.findall(text)]
    for match in _NAME.finditer(text):
        words = re.sub(r"['’](?:s|m|d|ll|ve)?$", "", match[0]).split()
        if not text[: match.start()].strip() or text[: match.start()].rstrip()[-1] in ".?!:":
            while words and words[0].lower() in STOP_WORDS | _COMMANDS | _OPENERS:
                words.pop(0)
        name = " ".join(words)
        if (
            len(name) > 1
            and not name.isdigit()
            and name.lower() not in STOP_WORDS
            and not any(name in other for other in found)
        ):
            found.append(name)
    return found


def terms(text: str) -> list[str]:
    """What is indexed and matched: stems, and pairs of syllables, which survive any Korean ending."""
    found: list[str] = []
    for unspaced, word in _RUN.findall(fold(text)):
        if unspaced:
            found += [unspaced[start : start + 2] for start in range(max(len(unspaced) - 1, 1))]
        elif word not in STOP_WORDS:
            found.append(_stem(word))
    return found


def asked_terms(question: str) -> set[str]:
    """What a text that answers would hold: not the question's particles, nor an address in it."""
    return set(terms(" ".join(keywords(re.sub(r"https?://\S+", "", question)))))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    with _STEMMER_LOCK:
        return _STEMMER.stemWord(word)


def tokens_in(text: str) -> int:
    """About how many tokens a model reads for this text."""
    wide = len(text.encode()) - len(text)
    return (len(text) + wide * 2) // 4 + 1


def named_terms(text: str) -> set[str]:
    """The terms of its names. The capital of a sentence's or a line's first word says nothing."""
    return set(terms(" ".join(names(re.sub(r"(?m)(^|[.!?:|] )\W*\w+", r"\1a", text)))))
