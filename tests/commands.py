"""Runs `salbridge` in this process, which spares each command the import of torch and the rest."""

import io
import json
import logging
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from subprocess import CompletedProcess

import pytest
import timm  # noqa: F401  Its triton crashes if it is loaded after Mesa, as each brings an LLVM

from salbridge.cli.main import main
from tests import rigs


def run(*arguments, cwd="."):
    line, log = ["salbridge", *map(str, arguments)], logging.getLogger("salbridge")
    out, err = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", line)
        for name in ("handlers", "propagate"):  # so that they are put back
            patch.setattr(log, name, getattr(log, name))
        with pytest.raises(SystemExit) as ended:
            main()
    return CompletedProcess(line, ended.value.code, out.getvalue(), err.getvalue())


salbridge, refusal = partial(rigs.salbridge, run=run), partial(rigs.refusal, run=run)


def evaluate(*arguments):
    return json.loads(salbridge("evaluate", *arguments, "--json"))


def inspect(path):
    return json.loads(salbridge("inspect", path, "--json"))
