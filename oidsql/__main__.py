from oidsql.cli.main import main

main()
