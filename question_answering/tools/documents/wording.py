"""The sentences of the documents tool, in English and Korean."""

from question_answering.evidence.words import language_of
from question_answering.run import current_run
from question_answering.tools.reports import inline

_SENTENCES = {
    "no_files": (
        "There are no files to read. Attach some, or name a folder.",
        "읽을 파일이 없습니다. 파일을 올리거나 폴더를 지정해 주세요.",
    ),
    "missing": ("There is no file or folder called {0}.", "{0} 파일이나 폴더가 없습니다."),
    "indexing": ("Indexing {0}", "{0} 색인 중"),
    "more_problems": ("Other files not fully read: {0}.", "그 밖에 다 읽지 못한 파일: {0}개."),
    # File by file
    "too_many": (
        "That is {0:,} files, and {1} is the most for one request. Name some of them.",
        "파일이 {0:,}개입니다. 한 번에 {1}개까지만 읽을 수 있으니 파일을 지정해 주세요.",
    ),
    "too_wide": (
        "That is {0} things to find in each file, and {1} is the most for one request. Ask for fewer.",
        "파일마다 찾을 항목이 {0}개입니다. 한 번에 {1}개까지만 찾을 수 있으니 줄여 주세요.",
    ),
    "estimate": ("Reading {0} file(s): about {1}.", "파일 {0}개를 읽습니다. 약 {1} 걸립니다."),
    "progress": ("{0} of {1} read, about {2} left. {3}", "{1}개 중 {0}개 읽음, 약 {2} 남음. {3}"),
    "minutes": ("{0} min", "{0}분"),
    "seconds": ("{0} s", "{0}초"),
    "file": ("File", "파일"),
    "not_found": ("not found", "찾지 못함"),
    "not_read": ("not read", "읽지 못함"),
    "read": ("Read {0} of {1} file(s).", "파일 {1}개 중 {0}개를 읽었습니다."),
    "from_passages": (
        "Each cell is taken from the passages that match it best.",
        "각 칸은 가장 관련 있는 구절에서 가져왔습니다.",
    ),
    "key_sentences": ("These are key sentences, in their own words.", "핵심 문장을 원문 그대로 뽑았습니다."),
    "newest": ("I took the newest file to be the one meant.", "가장 최근 파일을 대상으로 했습니다."),
    "not_reached": ("Not reached: {0}.", "아직 읽지 않은 파일: {0}."),
    # Tables
    "count": ("Rows", "행 수"),
    "distinct": ("Different values of {0}", "{0} 종류 수"),
    "average": ("Average {0}", "{0} 평균"),
    "median": ("Median {0}", "{0} 중앙값"),
    "sum": ("Total {0}", "{0} 합계"),
    "min": ("Lowest {0}", "{0} 최솟값"),
    "max": ("Highest {0}", "{0} 최댓값"),
    "rate": ("Share with {0}", "{0} 비율"),
    "all": ("All", "전체"),
    "blank": ("(blank)", "(빈칸)"),
    "all_rows": ("Computed from {1}, over all {0:,} rows", "{1}의 {0:,}개 행 전체로 계산했습니다"),
    "some_rows": (
        "Computed from {1} where {3}, over {2:,} of {0:,} rows",
        "{1}의 {0:,}개 행 중 {3}인 {2:,}개 행으로 계산했습니다",
    ),
    "rows_used": ("Rows used: {0:,} of {1:,}", "사용한 행: {1:,}개 중 {0:,}개"),
    "and": (" and ", ", "),
    "blanks": ("Left out: {0:,} blank value(s) of {1}.", "{1}의 빈 값 {0:,}개는 제외했습니다."),
    "not_numbers": (
        'Left out: {0:,} value(s) of {1} that are not numbers, such as "{2}".',
        '{1}에서 숫자가 아닌 값 {0:,}개(예: "{2}")는 제외했습니다.',
    ),
    "totals": ("Left out: {0} row(s) of totals.", "합계 행 {0}개는 제외했습니다."),
    "more_groups": ("{0:,} more groups are not shown.", "나머지 {0:,}개 그룹은 표시하지 않았습니다."),
    "ties": ("{0:,} rows share that value.", "같은 값을 가진 행이 {0:,}개입니다."),
    "every_row": ("every row", "모든 행"),
    "took": ('I took "{0}" to mean {1}.', '"{0}"은(는) {1}(으)로 보았습니다.'),
    "unclear": (
        'I did not calculate this: I cannot tell what "{0}" means in {1}. '
        "Ask again without that, or in terms of its columns: {2}.",
        '{1}에서 "{0}"의 뜻을 알 수 없어 계산하지 않았습니다. '
        "그 말을 빼거나 열 이름으로 다시 물어봐 주세요: {2}.",
    ),
    "ambiguous": (
        'I did not calculate this: "{0}" in {1} could be a decimal or thousands. '
        "Save the file as XLSX, or without thousands separators.",
        '{1}의 "{0}"이(가) 소수인지 천 단위인지 알 수 없어 계산하지 않았습니다. '
        "XLSX로 저장하거나 천 단위 구분 기호를 빼 주세요.",
    ),
    "mixed_units": (
        "I did not calculate this: {0} mixes {1}. Put it in one unit.",
        "{0}에 {1} 단위가 섞여 있어 계산하지 않았습니다.",
    ),
}


def say(key: str, *values: object) -> str:
    return _SENTENCES[key][language_of(current_run().question) == "ko"].format(*values)


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def as_written(text: str) -> str:
    """A file's text in a report, where it must not pass for a citation, a link or code."""
    return inline(text).replace("`", "'")
