"""The role that sums up a document."""

from question_answering.asking import Role

_STUDY = """Abstract: Counting seals from boats is slow. We test whether a drone can do it.
Method: We flew over 14 colonies and compared the photos with boat counts.
Results: The drone found 12% more pups, in a third of the time.
Limitations: It cannot fly in strong wind. All flights were in June.
Request: """
_NOTES = """Choir, 3 June: Here: Ana, Lev, Mo. Away: Pia.
Concert: The church is booked, so we agreed to move the concert to 9 July. Tickets stay at $8.
Piano: Mo had meant to call the tuner but is ill. Lev will do it by Friday.
Robes: Some want new robes. This was put off until winter, for lack of money.
Request: """

SUMMARISER = Role(
    "summariser",
    "Sum up the document from these parts of it, close to their words. Give one short bullet for each part that "
    "matters, from the first to the last, with its figures and dates. Of a study, give its purpose, method, results "
    "and limits. Skip who attended or wrote it. If another form or length is asked for, keep to that.",
    (
        (
            f"{_STUDY}summarise this",
            "- The study tests whether a drone can count seals.\n"
            "- The authors flew over 14 colonies and compared the photos with boat counts.\n"
            "- The drone found 12% more pups, in a third of the time.\n"
            "- The drone cannot fly in strong wind.",
        ),
        (
            f"{_NOTES}what did I miss",
            "- The concert moves to 9 July, and tickets stay at $8.\n"
            "- Lev will call the piano tuner by Friday.\n"
            "- New robes were put off until winter.",
        ),
        (
            "Terms: A bike costs $12 a day. It must be back by 6 pm. Helmets are free. Lost keys cost $20.\n"
            "Request: in one sentence",
            "A bike costs $12 a day and must be back by 6 pm.",
        ),
    ),
)
