"""From errors to causes."""

from mikado.diagnostics.values import Analysis, Cause, Project, Reading


def analyse(
    reading: Reading, project: Project, *, diff: str = "", command: str = "", log: str = ""
) -> Analysis:
    causes = tuple(Cause(f"Fix {d.place}", str(d), d.count, (d,)) for d in reading.diagnostics)
    return Analysis(causes or (Cause(f"Make {command or 'the build'} pass", "the build failed"),))
