from answerboard.cli import main

main()
