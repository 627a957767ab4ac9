from kandev.cli.main import main

main()
