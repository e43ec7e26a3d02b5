from terraloom.cli.main import main

main()
