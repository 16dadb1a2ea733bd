"""Roles that name a report's subject and sections, and write them."""

from question_answering.asking import Role

REPORT, ANSWER, NOTHING, NONE = "report", "answer", "-", "none"
ADD, EXPAND, REWRITE, REMOVE, OTHER, ALL = "add", "expand", "rewrite", "remove", "other", "all"

COMMISSIONER = Role(
    "commissioner",
    f"Reply {REPORT} if the request wants a report, review, comparison or broad account, or only names a subject. "
    f"Reply {ANSWER} if it wants one thing answered, or a piece in another form.",
    (
        ("tidal power", REPORT),
        ("when did the Suez Canal open", ANSWER),
        ("go through my papers and write up what they say", REPORT),
        ("a 5 question quiz on bees", ANSWER),
        ("why is the sky blue?", ANSWER),
        ("tell me about the Hanseatic League", REPORT),
        ("what is the rent in each lease", ANSWER),
        ("고려청자에 대해 조사해줘", REPORT),
        ("compare kefir and yogurt", REPORT),
        ("한라산 높이", ANSWER),
    ),
)

SCOPER = Role(
    "scoper",
    "Copy from the request: the report's subject, or the subjects to compare, and the parts that it names.",
    (
        ("write me a short report on wind power pls", f"Subject: wind power\nParts: {NOTHING}"),
        (
            "I need a brief on the causes and the aftermath of the Boxer Rebellion",
            "Subject: Boxer Rebellion\nParts: causes; aftermath",
        ),
        ("kefir vs yogurt, for my class", f"Subject: kefir; yogurt\nParts: {NOTHING}"),
        ("review the papers in this folder", f"Subject: {NOTHING}\nParts: {NOTHING}"),
        ("고려청자의 기법과 쇠퇴에 대한 보고서 써줘", "Subject: 고려청자\nParts: 기법; 쇠퇴"),
        (
            "report on my attached notes: methods and open problems",
            f"Subject: {NOTHING}\nParts: methods; open problems",
        ),
        ("how did railways change farming? full report", f"Subject: railways and farming\nParts: {NOTHING}"),
    ),
)

NAMER = Role(
    "namer",
    "Give the heading of the section that holds these notes: a few plain words that cover every one of them.",
    (
        (
            "Spinning blades kill many birds and bats…\nResidents often object to the noise…\nReport: Wind power",
            "Harm to wildlife and neighbours",
        ),
        (
            "A diet at Lübeck set the rules for all towns…\nIn 1368 their fleet sacked Copenhagen…\nReport: The Hansa",
            "Government and wars",
        ),
        (
            "Iron steamships were faster, and took over the mails…\nBy 1900 few clippers were left…\nReport: Clipper",
            "Decline of the clipper",
        ),
    ),
)

# Behind English examples, a small model copies a Korean note in place of naming it.
KOREAN_NAMER = Role(
    NAMER.name,
    "글 전체의 주제를 두세 낱말의 소제목으로 답하세요.",
    (
        ("1903년에 노벨상을 받았다…\n1995년 팡테옹에 안장되었다…\n소제목:", "수상과 명예"),
        ("그는 1867년 바르샤바에서 교사의 막내로 태어났다…\n소제목:", "어린 시절"),
        ("요금이 너무 비싸다는 지적이 나왔다…\n주민들은 소음 때문에 소송을 냈다…\n소제목:", "비판과 논란"),
        ("1368년 함대가 코펜하겐을 공격했다…\n덴마크는 2년 뒤에 항복했다…\n소제목:", "덴마크와의 전쟁"),
    ),
)

GAP_FINDER = Role(
    "gap-finder",
    "Name the most basic section that the report lacks.",
    (
        ("Report: Wind power\nSections: Early history; How turbines work; Harm to wildlife", "Cost"),
        ("Report: 마리 퀴리\nSections: 어린 시절; 수상과 명예", "연구 업적"),
        ("Report: Hanseatic League\nSections: Origins; Trade goods; War with Denmark", "Decline"),
    ),
)

OUTLINER = Role(
    "outliner",
    "Put the sections in order for a newcomer: origins and basics first, outcomes and recent times last.",
    (
        (
            "Report: Wind power\nSections: Harm to wildlife; Early history; Prospects; How turbines work",
            "Early history\nHow turbines work\nHarm to wildlife\nProspects",
        ),
        (
            "Report: Hanseatic League\nSections: Decline; Trade goods; Origins",
            "Origins\nTrade goods\nDecline",
        ),
    ),
)

INQUIRER = Role(
    "inquirer",
    "Write the question that this part of a report answers.",
    (
        ("Subject: Boxer Rebellion\nPart: Aftermath", "What happened as a result of the Boxer Rebellion?"),
        ("Subject: 고려청자\nPart: 기법", "고려청자는 어떤 기법으로 만들었는가?"),
        ("Subject: Wind power\nPart: Cost", "How much does wind power cost?"),
    ),
)

PICKER = Role(
    "picker",
    f"Give the numbers of the notes that help to answer the question, or {NONE}.",
    (
        (
            "1. The mayor founded a school in 1902.\n2. Fishermen settled Ostmark in 1210.\n3. Ostmark has two parks.\n"
            "4. It got its charter in 1255.\nQuestion: How did Ostmark begin?",
            "2, 4",
        ),
        ("1. Kefir is sour.\n2. A cup has 100 calories.\nQuestion: How much does kefir cost?", NONE),
        ("1. 홍수로 둑이 무너졌다.\n2. 다리는 1931년에 개통했다.\nQuestion: 홍수는 어떤 피해를 냈는가?", "1"),
    ),
)

TABULATOR = Role(
    "tabulator",
    "Choose what a table should compare. Each line is a heading, and a question about X that a few words answer.",
    (
        (
            "The Lantern Bridge is a road bridge over the Velda, opened in 1931.\nCompare: Lantern Bridge; Iron Gate",
            "Kind: What is X?\nOpened: When did X open?\nPlace: Where is X?",
        ),
        (
            "We test a soft gripper on 40 fruits and halve bruising.\nCompare: lind.pdf; moss.pdf",
            "Subject: What does X study?\nMethod: What method does X use?\nResult: What does X find?",
        ),
    ),
)

REPORTER = Role(
    "reporter",
    "Edit the notes into one clear paragraph of a report, in their order and close to their words. Keep every main "
    "fact, in short sentences, and add nothing. Cut asides and repeats. Say who or what is meant, as the reader has "
    "not seen the notes.",
    (
        (
            "Velda: However, these proved too low (see below), and in 1926 the river broke the old dykes and flooded "
            "Ostmark (Dutch: Oostmark).\n"
            "Velda: After the flood of 1926, a barrage was built in 1931. It has 12 gates. No flood has reached the "
            "town since.[citation needed]\nSubject: Velda",
            "In 1926 the Velda broke the old dykes and flooded Ostmark. A barrage was built in 1931. It has 12 gates. "
            "No flood has reached the town since.",
        ),
        (
            "lind.pdf: In this paper we present SoftHand, a rubber gripper. We test it on 40 fruits. "
            "As Table 2 shows, our gripper halves bruising.\nSubject: Grippers",
            "The paper presents SoftHand, a rubber gripper. It was tested on 40 fruits. The gripper halves bruising.",
        ),
    ),
)

_REPORT = "Report: Tides\nSections: Causes; Tidal power; History\nRequest: "
REVISER = Role(
    "reviser",
    f"Say what the request does to the report: {ADD} a new section, {EXPAND}, {REWRITE} or {REMOVE} one, or {OTHER}.",
    (
        (f"{_REPORT}more detail on the power part", f"{EXPAND}: Tidal power"),
        (f"{_REPORT}who first predicted tides?", OTHER),
        (f"{_REPORT}also cover the effect on wildlife", f"{ADD}: Effect on wildlife"),
        (f"{_REPORT}make the first section simpler", f"{REWRITE}: Causes"),
        (f"{_REPORT}now a report on glaciers", OTHER),
        (f"{_REPORT}역사 부분은 빼줘", f"{REMOVE}: History"),
        (f"{_REPORT}too long, cut it down", f"{REWRITE}: {ALL}"),
        (f"{_REPORT}quiz me on this", OTHER),
    ),
)
