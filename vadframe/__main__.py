from vadframe.cli.main import main

main()
