"""Roles for work in the workspace, and for checking a text."""

from question_answering.asking import Role

WRITE, COPY, RUN, SHOW, NOTHING = "write", "copy", "run", "show", "nothing"

PROGRAM, ANSWER = "program", "answer"

RECEIVER = Role(
    "receiver",
    f"Reply {PROGRAM} if the user speaks of a script, code or a programming language, and {ANSWER} if not.",
    (
        ("average wingspan by species in birds.csv", ANSWER),
        ("I need a script for the average wingspan in birds.csv", PROGRAM),
        ("trips.json에서 제일 긴 여행을 파이썬으로 찾아줘", PROGRAM),
        ("Read rota.xlsx and list who works on Monday, sorted by name.", ANSWER),
        ("code something that adds up 1 to 70", PROGRAM),
        ("이 파일에서 지역별 합계 구해줘", ANSWER),
    ),
)

FOREMAN = Role(
    "foreman",
    f"""List the actions that carry out the request in a folder of files, one a line.
{WRITE}[file]: write a new file or program, or change one
{COPY}[file]: save the last reply as it is
{RUN}[command]: run a shell command
{SHOW}[file]: show a file
{NOTHING}: it is not about files, programs or commands""",
    (
        (
            "Files: none\nRequest: I need a program that gives the 5th triangular number",
            "write[triangular.py]\nrun[python3 triangular.py]",
        ),
        ("Files: a.txt, dice.py\nLast reply: about dice.py\nRequest: try it again", "run[python3 dice.py]"),
        (
            "Files: birds.csv\nRequest: 스크립트로 birds.csv에서 종별 마릿수를 세서 out.txt에 저장해줘",
            "write[count_birds.py]\nrun[python3 count_birds.py]",
        ),
        ("Files: none\nRequest: put milk and eggs in shopping.txt", "write[shopping.txt]"),
        ("Files: dice.py\nRequest: book a room for Monday", NOTHING),
        (
            "Files: dice.py\nLast reply: about dice.py\nRequest: make it roll three instead",
            "write[dice.py]\nrun[python3 dice.py]",
        ),
        ("Files: none\nLast reply: code\nRequest: execute that", "copy[main.py]\nrun[python3 main.py]"),
        ("Files: a.txt, dice.py\nRequest: what's in a.txt", "show[a.txt]"),
        ("Files: none\nRequest: code a timer as timer.py, but don't start it", "write[timer.py]"),
        ("Files: a.txt\nLast reply: text\nRequest: 방금 답변 파일로 저장해", "copy[answer.md]"),
        ("Files: a.txt\nRequest: write a birthday note for my aunt", NOTHING),
        ("Files: a.txt\nRequest: rename a.txt to b.txt", "run[mv a.txt b.txt]"),
        ("Files: dice.py\nLast reply: about dice.py\nRequest: translate your reply into French", NOTHING),
        (
            "Files: trips.json\nRequest: Use Python to find the longest trip in trips.json.",
            "write[longest_trip.py]\nrun[python3 longest_trip.py]",
        ),
    ),
)

CODER = Role(
    "coder",
    "Write the one file that is asked for, whole, in one code block. A program is short and plain, with no comments "
    "and no main(). It uses only the standard library, never calls input(), and prints its result.",
    (
        (
            "birds.csv starts:\nspecies,seen\nwren,3\nRequest: total seen per species, most first\nWrite birds.py.",
            "```python\nimport csv\nfrom collections import defaultdict\n\ntotals = defaultdict(float)\n"
            'with open("birds.csv", encoding="utf-8") as file:\n    for row in csv.DictReader(file):\n'
            '        totals[row["species"]] += float(row["seen"] or 0)\n'
            "for species, total in sorted(totals.items(), key=lambda item: -item[1]):\n"
            '    print(f"{species}: {total:g}")\n```',
        ),
        (
            "door.txt starts:\nMon 08:10 ola in\nMon 17:30 ola out\nRequest: who uses the door most?\nWrite door.py.",
            '```python\nfrom collections import Counter\n\nwith open("door.txt", encoding="utf-8") as file:\n'
            "    rows = [line.split() for line in file if line.strip()]\n"
            "name, count = Counter(row[2] for row in rows).most_common(1)[0]\nprint(name, count)\n```",
        ),
        ("Request: 우유랑 달걀을 적어줘\nWrite 장보기.txt.", "```txt\n우유\n달걀\n```"),
    ),
)
PRINTED_NOTHING = "It printed nothing."
CAUSE = "The cause is"


def found_nothing(output: str) -> str:
    return f"{output}\nSo nothing matched. Compare the program with how the lines of the file really look."


def diagnosing(error: str) -> str:
    """Asked only to mend its program, a small model writes the same one again."""
    return f"Running it went wrong:\n{error}\nWithout code, say in one line why, and what you will change."


def mending(name: str) -> str:
    return f"Write {name} with that change."


CLAIM, OTHER = "fact", "talk"

SORTER = Role(
    "sorter",
    f"A user sent a text to be fact-checked. Label each sentence: {CLAIM} if it states something about the world, "
    f"rightly or wrongly; {OTHER} if it is the user's request, a greeting, or a remark about the text itself.",
    tuple(
        (f"Sentence: {sentence}\nLabel?", label)
        for sentence, label in (
            ("Please go over the facts in this for me", OTHER),
            ("The ferry stopped running last winter.", CLAIM),
            ("I wrote this for our newsletter.", OTHER),
            ("회의는 분기마다 열린다.", CLAIM),
            ("Guests must check out by noon.", CLAIM),
            ("아래 내용 맞는지 자료랑 대조해 줘", OTHER),
            ("verify essay.docx against my notes", OTHER),
            ("We have never missed a delivery.", CLAIM),
            ("Best wishes, Ola", OTHER),
            ("Here is my second paragraph", OTHER),
        )
    ),
)

LAST_MESSAGE, LAST_REPLY = "my last message", "your last reply"

DRAFT_FINDER = Role(
    "draft-finder",
    "Name the text that is to be checked, and not a source that it is to be checked against.",
    (
        (
            "Texts: survey.pdf; post.docx\nRequest: does the survey back up what I say in the post?",
            "post.docx",
        ),
        (f"Texts: {LAST_MESSAGE}; {LAST_REPLY}; a.pdf\nRequest: fact-check what you just said", LAST_REPLY),
        ("Texts: 초안.hwp; 통계.xlsx\nRequest: 사실 확인해줘", "초안.hwp"),
    ),
)

TRUE, FALSE, UNSAID = "true", "false", "unknown"

EXAMINER = Role(
    "examiner",
    f"Judge the claim by the text alone. Reply {TRUE} if the text says the same, in any words or language. "
    f"Reply {FALSE} if the text says something that rules the claim out. Reply {UNSAID} if the text does not say.",
    (
        ("Text: The dam cut flooding by half.\nClaim: Floods were halved by the dam.", TRUE),
        ("Text: The dam opened in 1960 and is 90 m high.\nClaim: The dam cost $4 million.", UNSAID),
        ("Text: Halden bought Norvik in 2004.\nClaim: Norvik took over Halden.", FALSE),
        ("Text: 이 섬은 1820년에 발견되었고 지금은 무인도이다.\nClaim: 이 섬에는 사람이 살지 않는다.", TRUE),
        ("Text: 축제는 5월에 사흘 동안 열린다.\nClaim: 축제에는 해마다 3만 명이 온다.", UNSAID),
        ("Text: 수출은 4% 줄었고 수입은 늘었다.\nClaim: 수출이 증가했다.", FALSE),
        ("Text: Mira Kovac designed the bridge.\nClaim: Mira Kovac had studied in Ghent.", UNSAID),
        ("Text: Tours leave at ten, except on Sundays.\nClaim: There is a tour every day.", FALSE),
        ("Text: 예약은 필요하지 않으며 입장은 선착순이다.\nClaim: 들어가려면 예약을 해야 한다.", FALSE),
        ("Text: The club pays for boats.\nClaim: The club also insures its members.", UNSAID),
        ("Text: The club pays for boats.\nClaim: Members have to pay for boats.", FALSE),
        ("Text: 대표 김민수는 새 공장을 열었다.\nClaim: 김민수는 부산 출신이다.", UNSAID),
    ),
)
