rung_test(cli_test SOURCES *.cc LINK rung_cli_files)
