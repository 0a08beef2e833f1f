"""The `arena` command: one thin module a subcommand."""
