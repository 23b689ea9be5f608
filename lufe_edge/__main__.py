from lufe_edge.cli.app import main

main()
