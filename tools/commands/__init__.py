"""The subcommands of `neura`. Each imports what it needs only when it runs."""
