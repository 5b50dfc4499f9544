from onegin.cli import main

main()
