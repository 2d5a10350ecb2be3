from wsibench.cli.main import main

main()
