"""The user's command with options added, as a line to paste."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys


def command_line(arguments: list[str], options: list[str]) -> str:
    """The whole command, quoted for the shell."""
    program = ["symgeo"] if shutil.which("symgeo") else [sys.executable, "-m", "symgeo"]
    # After "--" nothing is read as an option.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    words = [*program, *arguments[:end], *options, *arguments[end:]]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
