from question_answering.waiting import result_of, start  # noqa: F401
