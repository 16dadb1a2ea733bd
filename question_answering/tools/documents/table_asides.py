"""The words of a question that cannot narrow a table's rows. Any other word is a filter until it is explained.

A word that could be either, such as "quick" or "report", is listed only inside a phrase.
"""

import re

from question_answering.evidence.words import STOP_WORDS, keywords

_KIND = r"(?:(?:next|monthly|weekly|quarterly|annual|final|board|class) )?"
_TALK = rf"{_KIND}(?:slide(?:s| deck)?|presentation)(?: (?:today|tomorrow|tonight|next week))?"
_WORK = rf"(?:{_TALK}|{_KIND}(?:deck|report|talk|paper|essay|thesis|homework|chart))"
ASIDE = (
    # What the figure is for
    rf"\b(?:(?:to )?(?:put|use|add|paste) (?:it|this|them) (?:on|in|to|into)|for|on) (?:(?:my|our) {_WORK}|a {_TALK})\b"
    rf"|^for (?:a|the) {_WORK},|\b(?:writing|making|preparing) (?:my|our|a) {_WORK}\b"
    r"|(?:발표|보고서|슬라이드|과제|논문|PPT)(?: ?자료)?(?:용으로|에 (?:넣|쓰|쓸|사용|필요)\w*)"
    r"(?: (?:건데|거\w+|하는데|해요?|싶\w+))?"
    # How it is asked for
    r"|\b(?:(?:work|figure|find) out|(?:break|broken|split) (?:it )?(?:down|out|up)|so far|to date"
    r"|(?:more|less) likely(?: to)?|look up|quick (?:question|one)|thanks? (?:you|a lot)"
    r"|(?:'d|would) (?:like|love)|(?:you|please|^) ?(?:check|help|remind)|let me|any idea|out of curiosity|by the way"
    r"|I mean|one more|all told|(?:generally|roughly) speaking|in general|more or less"
    r"|(?:over|across) (?:all|the whole)|in years|looks? like|in all|if (?:possible|you can)|(?:happen|able) to"
    r"|(?:trying|hoping) to(?: understand| learn)?|interested (?:in|to)|(?:need|have) to|a (?:sense|feel|rough idea)"
    r"|(?:my|our|the) (?:boss|manager|teacher|professor|colleague) (?:wants|needs|asked|is asking)"
    r"|(?:pull|bring) up|(?<=, )like(?= the)|c[oa]mes? (?:out )?to|good (?:morning|afternoon|evening)|in advance)\b"
    r"|(?:팀장|부장|과장|사장|교수|선생)님(?:이|께서?) (?:물어|궁금|보고)\w*|(?<=[줄볼알]) 수 있\w*"
    r"|(?:(?<=평균 )|(?<=평균을 )|(?<=합계 )|(?<=합계를 )|(?<=좀 ))내 ?(?:줘|주|줄|봐)\w*"
)
_IDLE = re.compile(
    r"use|using|give|show|find|calculate|compute|get|see|say|compare|know|want|need|wonder(?:ing)?|curious"
    r"|provide|determine|display|list|differ|var(?:y|ies)|compared|comparison|respectively|separately|together|might|may"
    r"|according|hi|hello|hey|ok(?:ay)?|thanks|sorry|kindly|roughly|approx(?:imately)?|ballpark|rounded|exact(?:ly)?|precisely"
    r"|actual(?:ly)?|really|basically|generally|simply|quickly|briefly|overall|altogether|combined|whole|entire|ever"
    r"|values?|figures?|breakdown|people|(?:any|every)(?:one|body)|within|versus|vs|per|every|across|among|grouped|split"
    r"|ones|different|distinct|unique|attached|uploaded|contains?|listed|recorded"
    r"|대략(?:적으로)?|대충|약|정도\w*|정확[히한]|간단(?:히|하게)|빨리|혹시|일단|우선|그냥|그럼|그러면|그리고|근데|한번|다시|다|모두|모든"
    r"|전부|전체(?:적?으로|의|에서)?|전반적으로|사람|각각?|각기|따로|나[눠누]\w*|합해|통틀어|대체로|참|아|음|저기|중에?서?|기준\w*|및|대해서?|값[은을이]?|[수것거건게걸명개]|내|제|[내제]가|나|저|우리|저희"
    r"|(?:계산|확인|부탁|비교|필요|감사)(?:[하해했합]\w*|드\w+|좀)?|궁금\w+|구해\w*|보여\w*|뽑아\w*|알고|알아\w*|싶\w+|표로|만들어\w*"
    r"|고마워\w*|안녕\w*|있\w*|했\w*|되[나는니죠지었]\w*|됩니까|될까요?|됐\w+|돼요?"
    r"|나[와왔오온]\w*|해당\w*|속[한하]\w*|가진|곳\w?|건가요?|건지|거[야예죠]\w*|\w?[이였]었\w*|얼만\w+|어때\w*"
    r"|[된될한할해인]|하[는고]|해?(?:줘요?|줄래요?|줄|주세요|주실\w*|주시\w+|봐)",
    re.IGNORECASE,
)
# What is left of a Korean word when a column's name or an operation is taken off its front.
ENDING = (
    r"(?:으로|적으로|입니까|[였었][어나]|예요|마다|[하되]지|끼리|인데|인가|[중별]에?서?|[한된](?!\w)|[했됐]\w+|"
    r"[은는이가을를의에서와과로만도나랑요야고들별인면지값수중었어냐니죠])++"
)
_NARROWING = re.compile("before|after|above|below|under|over|until|other|else|same|own|few|once|now|off")


def is_idle(word: re.Match[str], question: str) -> bool:
    """`word` is a match in a text that lines up with the question."""
    text = word[0]
    if word.start() and question[word.start() - 1].isalnum() and re.fullmatch(ENDING, text):
        return True
    is_code = text.isupper() and text.lower() in STOP_WORDS and not question.isupper()  # "US", "IT"
    if _NARROWING.fullmatch(text.lower()) or (is_code and text != "I" and word.span() != (0, 1)):
        return False
    stem = re.sub(r"['’](?:s|d|m|ll|ve|re)$", "", text)
    stem = re.sub(rf"(?<=^사람){ENDING}$", "", stem)
    return not keywords(stem) or bool(_IDLE.fullmatch(stem)) or text.endswith(("n't", "n’t"))
