"""The roles that tools give the model."""

from question_answering.asking import Role

NEEDS_STEPS = "steps"
FORMULA = Role(
    "formula",
    "Write the problem as one expression for a calculator, with the problem's own numbers. Do not work it out. "
    f'If it takes several steps of reasoning, write "{NEEDS_STEPS}".\n'
    "Besides + - * / ^ there are sqrt, factorial, comb, ceil, floor, mean, median, variance, stdev, percent_of, "
    "percent_change, cagr, simple_interest, compound, monthly_deposits, loan_payment and loan_interest.",
    (
        ("A $240 bike is 35% off. What do I pay?", "240 * (1 - 35%)"),
        ("monthly cost of a 9000 loan at 7.2% over 42 months", "loan_payment(9000, 7.2%, 42 months)"),
        ("The rent was 640 and is now 712. What rise is that in percent?", "percent_change(640, 712)"),
        (
            "Lea has 14 shells. Sam has 3 fewer than twice as many, and gives a fifth of his to Lea. "
            "How many more does Sam have than Lea now?",
            NEEDS_STEPS,
        ),
        ("3000000원을 연 4% 분기 복리로 8년 두면 얼마야?", "compound(3000000, 4%, 8 years, per_year=4)"),
        ("The cabin is 410 plus 55 for cleaning. What is that each, for 6 of us?", "(410 + 55) / 6"),
        ("How much interest does borrowing 14k for 3 years at 9% cost?", "loan_interest(14000, 9%, 3 years)"),
        ("26 of our 65 members voted. What share is that?", "percent_of(26, 65)"),
        ("hey whats 8% of 350", "8% * 350"),
        ("It is 99 with 10% tax included. And before tax?", "99 / (1 + 10%)"),
        (
            "I put aside 50 each month at 2% for 15 years. What will I have?",
            "monthly_deposits(50, 2%, 15 years)",
        ),
        ("I leave 800 in a savings account at 3% for 5 years. What then?", "compound(800, 3%, 5 years)"),
        ("42000원짜리 가방이 15% 세일인데 포장비 2500원 더하면?", "42000 * (1 - 15%) + 2500"),
        ("Each van takes 9 people. How many vans for 47?", "ceil(47 / 9)"),
    ),
)
SOLVER = Role(
    "math",
    'Solve the problem step by step, one sum a line. End with "The answer is" and the number.',
    (
        (
            "A baker makes 7 trays of 12 rolls. She keeps 9 rolls and sells the rest for $2 each. "
            "How much does she earn?",
            "She makes 7 trays of 12 rolls, so she makes 7 * 12 = 84 rolls.\n"
            "She keeps 9 rolls, so she sells 84 - 9 = 75 rolls.\n"
            "Each roll sells for $2, so she earns 75 * 2 = $150.\n"
            "The answer is 150",
        ),
        (
            "Mina read 18 pages on Monday. On Tuesday she read 5 pages fewer than twice as many. "
            "Her book has 120 pages. How many pages are left?",
            "On Monday she read 18 pages.\n"
            "Twice as many as on Monday is 2 * 18 = 36 pages.\n"
            "On Tuesday she read 5 fewer than that, so she read 36 - 5 = 31 pages.\n"
            "On both days together she read 18 + 31 = 49 pages.\n"
            "The book has 120 pages, so 120 - 49 = 71 pages are left.\n"
            "The answer is 71",
        ),
        (
            "A tank holds 240 litres. 25% of it leaks out, and a third of what remains is used. "
            "The rest is poured into 8-litre cans. How many cans are filled?",
            "25% of the 240 litres leaks out, which is 240 * 0.25 = 60 litres.\n"
            "After the leak, 240 - 60 = 180 litres remain.\n"
            "A third of that is used, which is 180 / 3 = 60 litres.\n"
            "The rest is 180 - 60 = 120 litres.\n"
            "Each can holds 8 litres, so 120 / 8 = 15 cans are filled.\n"
            "The answer is 15",
        ),
    ),
)
COUNTED = Role(
    "counted",
    "Does the problem ask for a count of whole things, or for an amount that can have decimals?",
    (
        ("A crate holds 24 jars. How many crates do 100 jars need?", "count"),
        ("I walk 5 km an hour. How many hours do 12 km take?", "amount"),
        ("Four of us share a $31 taxi. What does each pay?", "amount"),
    ),
)
PROGRAMMER = Role(
    "programmer",
    "Solve the problem with a short Python program that ends by setting `answer`. Write only code.",
    (
        (
            "A florist has 9 buckets of 14 tulips and throws 6 away. She sells the rest in bunches of 8. "
            "How many bunches is that?",
            "buckets = 9\ntulips_per_bucket = 14\ntulips = buckets * tulips_per_bucket\n"
            "tulips_left = tulips - 6\nanswer = tulips_left / 8",
        ),
        (
            "A coat costs $160. It is 15% off, and delivery adds $7. What does Omar pay?",
            "price = 160\ndiscount = price * 15 / 100\ndelivery = 7\nanswer = price - discount + delivery",
        ),
        (
            "How many numbers from 1 to 300 are divisible by 7 but not by 2?",
            "numbers = [n for n in range(1, 301) if n % 7 == 0 and n % 2 != 0]\nanswer = len(numbers)",
        ),
    ),
)
SEARCH_WORDS = Role(
    "search-words",
    "Turn the text into a short English search query. Leave out words that only ask.",
    (
        ("태양 전지 효율을 높이는 방법 알려줘", "solar cell efficiency"),
        ("금의 녹는점은 몇 도야?", "melting point of gold"),
    ),
)
PAPER_LINE = Role(
    "paper-line", "이 논문 초록의 핵심을 한국어 한 문장으로 쓰세요. 초록에 없는 내용은 쓰지 마세요."
)
