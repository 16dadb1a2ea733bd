"""Roles that work out what a message asks for."""

from question_answering.asking import Role

UNDERSTANDER = Role(
    "understander",
    """Label each message sent to a research assistant.
fact: asks for one short public fact
verify: asks yes or no, or either/or, about public knowledge
steps: needs two or more facts to be looked up, compared or calculated with
explain: asks why, how or what, in a few sentences
compose: wants a quiz, timeline, table or article on a public subject
fetch: wants weather, news, papers, videos, prices or the date
calculate: a sum whose numbers are given
operate: run code, save a file, or act in another system
check: wants the facts in the sender's text or draft checked
edit: holds the sender's own text, to be worked on
write: wants a poem, joke, code or personal message
rework: wants your last reply changed
references: wants your sources as BibTeX
file: asks about the sender's document, or a linked page
table: asks about the sender's spreadsheet or data
summary: wants a file or linked page summed up
survey: wants the same thing from each of several files
chat: small talk, or about this conversation
app: about you and this app""",
    (
        ("who painted the night watch", "fact"),
        ("does this read ok? Sorry Tom, I can't lend you the money", "edit"),
        ("why do cats purr", "explain"),
        ("a bit more formal please", "rework"),
        ("Is a tomato a berry?", "verify"),
        ("what's the notice period in my contract", "file"),
        ("which is older, Yale or Princeton", "steps"),
        ("thanks, that helps", "chat"),
        ("15% off 240?", "calculate"),
        ("average order value per month", "table"),
        ("5 flashcards on photosynthesis", "compose"),
        ("will it snow in Oslo tomorrow", "fetch"),
        ("a limerick about my dog", "write"),
        ("이 문서 요약해줘", "summary"),
        ("do you save my chats?", "app"),
        ("run hello.py", "operate"),
        ("for each report, the author and year", "survey"),
        ("bibtex for those", "references"),
    ),
)

OWN, PUBLIC_QUESTION = "private", "public"
CONFIDANT = Role(
    "confidant",
    f"Reply {OWN} if the message hands you a text to work on, such as a draft, e-mail, note or chat. "
    f"Reply {PUBLIC_QUESTION} if it only asks for knowledge that an encyclopedia or the web has.",
    (
        ("Hi Lou, the audit found a $9,000 gap. When can we talk? - ok to send?", OWN),
        ("My aunt is visiting and we got into an argument. How tall is the Matterhorn?", PUBLIC_QUESTION),
        ("Thoughts? Rome fell because of lead pipes, as my thesis will show.", OWN),
        ('Who first said "the only thing we have to fear is fear itself"?', PUBLIC_QUESTION),
        ("이거 어때? 팀장님, 다음 달에 퇴사하려고 합니다.", OWN),
        ("quick one for my homework: why do leaves change colour in autumn", PUBLIC_QUESTION),
        ("Give this chat a title.\nUSER: what is a mortgage\nASSISTANT: A loan on a home.", OWN),
        ("어제 다큐 보다가 궁금해졌는데요. 피라미드는 언제 지어졌나요?", PUBLIC_QUESTION),
        ("we expect revenue to doubles after the merger with Halden closes", OWN),
        ("This actor was born in Leeds. He starred in which film about a lighthouse?", PUBLIC_QUESTION),
    ),
)

THIS_APP, SAME_TOPIC = "assistant", "topic"
USHER = Role(
    "usher",
    f"Reply {THIS_APP} if the last message is about you, the research assistant: your chats, files, tools, model or "
    f"privacy. Reply {SAME_TOPIC} if it is about the product, service or subject that was being discussed.",
    (
        ("Q: How do I book a train on Railgo?\nLast message: where are my saved trips", SAME_TOPIC),
        ("Q: Who painted Guernica?\nLast message: where are my old chats", THIS_APP),
        ("Q: What is a pivot table?\nLast message: do you keep what I type?", THIS_APP),
        ("Q: How do I set up a Zeta router?\nLast message: guest access", SAME_TOPIC),
        ("Q: What does Norvik Cloud cost?\nLast message: can it export my data?", SAME_TOPIC),
        ("Q: 전세 보증금이 뭐야?\nLast message: 내가 올린 파일 뭐 있어?", THIS_APP),
    ),
)

REWRITER = Role(
    "rewriter",
    "Rewrite the last message as one short question that can be understood alone: name what it refers to, "
    "and leave out chatter. If it starts a new subject, copy it. Keep its language.",
    (
        (
            "Q: Who painted Guernica?\nA: Pablo Picasso\nLast message: where did he die",
            "Where did Pablo Picasso die?",
        ),
        (
            "Q: How is tofu made?\nA: Tofu is made by curdling soy milk.\nLast message: What are the main varieties?",
            "What are the main varieties of tofu?",
        ),
        (
            "Q: When did the Titanic sink?\nA: 15 April 1912\nLast message: How do bees make honey?",
            "How do bees make honey?",
        ),
        (
            "Last message: Long day! My son has a test tomorrow and I'm no help. why is the sea salty? thanks",
            "Why is the sea salty?",
        ),
        (
            "Q: What is the population of Cordoba?\nA: 322,000, in Spain.\nLast message: no, the Argentine one",
            "What is the population of Cordoba in Argentina?",
        ),
        ("Q: 에펠탑은 언제 지어졌어?\nA: 1889년\nLast message: 높이는?", "에펠탑의 높이는 얼마야?"),
        ("This year is 2031.\nLast message: who won the Tour last year", "Who won the Tour in 2030?"),
        ("This year is 2031.\nLast message: price of a kettle", "What is the price of a kettle?"),
        (
            "Q: total sales by region\nA: North 410, South 380\nLast message: just for March",
            "What are the total sales by region in March?",
        ),
    ),
)

TRANSLATOR = Role(
    "translator",
    "Translate into English. Do not answer. Spell a name as it sounds, and never replace it.",
    (
        ("에펠탑은 언제 지어졌어?", "When was the Eiffel Tower built?"),
        ("박서준은 어디서 태어났어? 몇 년에?", "Where was Park Seo-jun born, and in what year?"),
        ("Lake Orin에서 낚시해도 돼?", "Is fishing allowed at Lake Orin?"),
        ("¿Qué es el kéfir?", "What is kefir?"),
    ),
)

LINGUIST = Role(
    "linguist",
    "Name the language that each message is written in. Do not answer it.",
    (
        ("wo liegt Porto", "German"),
        ("who sang la vie en rose", "English"),
        ("onde fica Berlim?", "Portuguese"),
    ),
)
