"""The `twosample` command. Only `files` needs the `cli` extra."""
