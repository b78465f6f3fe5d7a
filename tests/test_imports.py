import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=False)


def test_imports_follow_the_contracts_in_pyproject():
    completed = run_python(
        "from importlinter.cli import lint_imports as lint; raise SystemExit(lint(no_cache=True))"
    )
    assert completed.returncode == 0, completed.stdout + completed.stderr


def test_a_simple_proof_loads_no_heavy_library():
    completed = run_python(
        "import sys, mplproof.cli.prove, mplproof.runner.tasks as tasks\n"
        "claim = tasks.make_statement_claim('for x > -1: ln(1 + x) <= x', None)\n"
        "print(mplproof.runner.jobs.decide_claim(claim, (), 60, None).verdict)\n"
        "libraries = {'sympy', 'mpmath', 'z3', 'numpy', 'highspy', 'typst', 'markdown_it', 'rich'}\n"
        "print(libraries & set(sys.modules))"
    )
    assert completed.stdout.split() == ["proved", "set()"], completed.stderr
