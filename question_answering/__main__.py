from question_answering.cli import main

main()
