"""Compiles the C# and Java clients, and says how to start each language's conformance runner."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CLIENTS = ROOT / "unity_or_opends_client"
CONFORMANCE, UNITY, JAVA = CLIENTS / "conformance", CLIENTS / "unity", CLIENTS / "opends" / "src" / "salbridge"
TOOLS = ROOT / ".toolchains"
JARS = [Path("/usr/share/java", name) for name in ("jeromq.jar", "msgpack-core.jar")]
BRIEF_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]  # these runs end before the optimiser has paid for itself


def _compile(*line):
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def csc(out, sources, *options):
    """As Unity compiles: C# 9 against .NET Standard 2.1."""
    dotnet = TOOLS / "lib" / "dotnet"
    if not dotnet.is_dir():
        pytest.skip("the C# toolchain is missing: run .ci/toolchains")
    out.parent.mkdir(exist_ok=True)
    compiler = next(dotnet.glob("sdk/*/Roslyn/bincore/csc.dll"))
    standard = next(dotnet.glob("packs/NETStandard.Library.Ref/2.1.0/ref/*/netstandard.dll"))
    kind = "library" if out.suffix == ".dll" else "exe"
    flags = ["-nologo", "-langversion:9", "-unsafe", "-optimize", "-warnaserror", f"-target:{kind}", f"-out:{out}"]
    _compile(dotnet / "dotnet", compiler, *flags, f"-reference:{standard}", *options, *sources)
    return out


def class_path(*entries):
    return os.pathsep.join(map(str, [*entries, *JARS]))


def javac(out, sources, *libraries):
    """For Java 8, which OpenDS runs on, and as ASCII, which any platform's default encoding reads."""
    if not (shutil.which("javac") and all(jar.exists() for jar in JARS)):
        pytest.skip("a JDK, libjeromq-java and libmsgpack-java are not installed")
    flags = ["--release", 8, "-encoding", "ascii", "-Xlint:all,-path,-options,-serial", "-Werror"]
    _compile("javac", *(f"-J{flag}" for flag in BRIEF_JVM), *flags, "-cp", class_path(*libraries), "-d", out, *sources)


def build_runner(language, folder):
    if language == "c#":
        csc(folder / "Runner.exe", [*(UNITY / "Core").rglob("*.cs"), CONFORMANCE / "Runner.cs"])
    elif language == "java":
        javac(folder, [*(JAVA / "core").glob("*.java"), CONFORMANCE / "Runner.java"])


def runner_line(language, folder):
    return {
        "python": [sys.executable, CONFORMANCE / "runner.py"],
        "c#": [TOOLS / "bin" / "mono", folder / "Runner.exe"],
        "java": ["java", *BRIEF_JVM, "-Djava.awt.headless=true", "-cp", class_path(folder), "salbridge.core.Runner"],
    }[language]
