"""The sentences that code, not the model, puts into an answer."""

_SENTENCES = {
    "not_found": ("I could not find this in the sources.", "출처에서 답을 찾지 못했습니다."),
    "loose": (
        "This is the closest that I found, and it may not answer your question.",
        "가장 가까운 내용이며, 질문에 대한 답이 아닐 수 있습니다.",
    ),
    "one_sided": ("I found nothing on {0}.", "{0}에 대한 내용은 찾지 못했습니다."),
    "section": ('{0}, under "{1}":', '{0}의 "{1}" 부분:'),
    "more_entries": ("That section has {0} more.", "그 부분에 {0}개가 더 있습니다."),
    "no_figure": ("not found", "찾지 못함"),
    "retrieved": ("Source, and the day it was read", "출처와 읽은 날짜"),
    "for_one": ("For one: {0}.", "한 개당: {0}."),
    "searched": ("Searched: {0}.", "검색한 내용: {0}."),
    "unverified": (
        "No source backs this: it comes from the model's memory.",
        "출처 없이 모델의 기억만으로 쓴 답입니다.",
    ),
    "out_of_time": (
        "Time ran out, so this may be incomplete.",
        "시간이 다 되어 답이 완전하지 않을 수 있습니다.",
    ),
    "out_of_steps": (
        "The step limit was reached, so this may be incomplete.",
        "단계 한도에 이르러 답이 완전하지 않을 수 있습니다.",
    ),
    "malformed": (
        "The model did not keep to the format, so this may be incomplete.",
        "모델이 형식을 지키지 않아 답이 완전하지 않을 수 있습니다.",
    ),
    "reading_question": ("Reading the question", "질문을 읽는 중"),
    "stopped": ("Stopped.", "중지했습니다."),
    "as_of": ("As of {0}.", "{0} 기준입니다."),
    "snippet": ("Only a search snippet of {0} was read.", "{0}: 검색 결과의 일부만 읽었습니다."),
    "abstract": ("Only the abstract of {0} was read.", "{0}: 초록만 읽었습니다."),
    "opening": ("Only the opening of {0} was readable.", "{0}: 앞부분만 읽을 수 있었습니다."),
    "took_to_mean": ('I took "{0}" to mean {1}.', '"{0}"은(는) {1}(으)로 보았습니다.'),
    "disagree": ("Other sources give a different figure:", "다른 출처의 수치는 다릅니다:"),
    "undated": ("undated", "날짜 없음"),
    "answer": ("**{0}**", "답: **{0}**"),
    "yes": ("Yes", "예"),
    "no": ("No", "아니요"),
    "quoted": ("The sources say:", "출처의 내용은 다음과 같습니다:"),
    "no_reply": (
        "The model gave no reply. Try other words.",
        "모델이 답하지 않았습니다. 다르게 물어봐 주세요.",
    ),
    "hello": ("Hello! What would you like to research?", "안녕하세요! 무엇을 조사해 드릴까요?"),
    "cannot_write": (
        "This model cannot write that language. Choose a multilingual one, such as Qwen3.",
        "이 모델은 한국어를 쓰지 못합니다. Qwen3 같은 다국어 모델을 선택해 주세요.",
    ),
}
LANGUAGE_NAMES = {"en": "English", "ko": "Korean", "ja": "Japanese"}


def sentence(key: str, language: str, *values: object) -> str:
    return _SENTENCES[key][language == "ko"].format(*values)
