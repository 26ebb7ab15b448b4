"""`python -m memd` is the `memd` command."""

from memd.daemon.commands import memd

memd(prog_name="memd")
