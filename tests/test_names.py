"""A class's name is enough to find it."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_two_classes_share_a_name():
    files = defaultdict(list)
    for path in [*ROOT.glob("memd/**/*.py"), *ROOT.glob("client/**/*.py")]:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                files[node.name].append(path.relative_to(ROOT))
    assert files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
