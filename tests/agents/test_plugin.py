"""The committed plugin for Claude Code. `test_claude.py` runs it."""

from pathlib import Path

from memd.agents.install.plugin import plugin_files

REPOSITORY = Path(__file__).parents[2]


def test_the_plugin_has_the_texts_and_hooks_that_install_writes():
    paths = [*REPOSITORY.glob(".claude-plugin/*"), *REPOSITORY.glob("plugin/**/*.*")]
    committed = {str(p.relative_to(REPOSITORY)): p.read_text() for p in paths if p.is_file()}
    assert committed == plugin_files(), "Run `python -m memd.agents.install.plugin`."
