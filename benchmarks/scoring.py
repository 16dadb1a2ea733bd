"""Exact match and F1 as SQuAD and HotpotQA define them, and intervals."""

import re
import statistics
import string
from collections import Counter
from collections.abc import Sequence

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def normalise(text: str) -> list[str]:
    text = re.sub(r"(?<=\d)\.0+\b", "", text.lower())
    return re.sub(r"\b(?:a|an|the)\b", " ", text.translate(_NO_PUNCTUATION)).split()


def exact_match(answer: str | None, truths: Sequence[str]) -> float:
    return float(answer is not None and any(normalise(answer) == normalise(truth) for truth in truths))


def f1(answer: str | None, truths: Sequence[str]) -> float:
    return max(_overlap(normalise(answer or ""), normalise(truth)) for truth in truths)


def first_paragraph(output: str) -> str:
    return _without_marks(output).partition("\n\n")[0]


def leads_with(output: str, truths: Sequence[str]) -> float:
    """An answer stands in the first paragraph, within 40 words."""
    lead = " ".join(normalise(" ".join(first_paragraph(output).split()[:40])))
    return float(any(f" {' '.join(normalise(truth))} " in f" {lead} " for truth in truths))


def same_letters(answer: str | None, truths: Sequence[str]) -> float:
    """For a language whose words take endings: one holds the other, and is at most thrice as long."""
    given = re.sub(r"\W", "", (answer or "").lower())
    pairs = (sorted([given, re.sub(r"\W", "", truth.lower())], key=len) for truth in truths)
    return float(any(short in long and len(long) <= 3 * len(short) for short, long in pairs))


def word_f1(output: str, truths: Sequence[str]) -> float:
    """Of the whole reply, quotes and notes included."""
    return f1(_without_marks(output), truths)


def _without_marks(output: str) -> str:
    return re.sub(r" ?\[\d+\]", "", output)


def _overlap(given: list[str], truth: list[str]) -> float:
    if given != truth and (given in (["yes"], ["no"]) or truth in (["yes"], ["no"])):
        return 0.0
    shared = (Counter(given) & Counter(truth)).total()
    return 2 * shared / (len(given) + len(truth)) if shared else 0.0


def with_interval(values: Sequence[float], scale: float = 1) -> str:
    """The mean, and half of its 95% interval."""
    half = 1.96 * statistics.stdev(values) / len(values) ** 0.5 if len(values) > 1 else 0.0
    return f"{scale * statistics.fmean(values):.1f} ± {scale * half:.1f}"
