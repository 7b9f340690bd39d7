"""Maven and Gradle projects."""

import re
import shlex
from collections.abc import Sequence

from mikado.toolchains.project import Project
from mikado.toolchains.tree import Tree, found
from mikado.toolchains.workflows import Job, job_running

_TEST = r"(.*/)?src/test/.*\.(java|kt|scala|groovy)"


def _java(text: str) -> str:
    """The oldest long-term JDK, from 17 on, that compiles for the release named in `text`."""
    names = r"release|source|java\.version|languageVersion|jvmToolchain|sourceCompatibility"
    release = found(rf"(?:{names})[^\d\n]{{1,40}}(\d\d)\b", text, "21")
    return next((jdk for jdk in ("17", "21", "25") if jdk >= release), release)


def maven_project(tree: Tree, jobs: Sequence[Job]) -> Project | None:
    if "pom.xml" not in tree.files:
        return None
    maven = "sh ./mvnw -B" if "mvnw" in tree.files else "mvn -B"
    poms = [path for path in tree.files if re.search(r"(^|/)pom\.xml$", path)]
    modules = shlex.join(sorted(path for path in poms if "src" not in path.split("/")))
    # Surefire fetches its JUnit runner only on meeting a test, so it gets an empty one to meet.
    rehearse = (
        f'for pom in {modules}; do t="$TMPDIR/poms/$(dirname "$pom")/src/test/java"; '
        'mkdir -p "$t"; cp "$pom" "$TMPDIR/poms/$pom"; '
        """echo 'public class EmptyTest {}' > "$t/EmptyTest.java"; done; """
        f'{maven} --fail-never -f "$TMPDIR/poms/pom.xml" test'
    )
    return Project(
        ("pom.xml",),
        f"maven:3-eclipse-temurin-{_java(tree.text('pom.xml'))}",
        setup=(f"{maven} --fail-never dependency:go-offline", rehearse),
        build=(f"{maven} --offline --fail-at-end test",),
        tests=len(tree.matching(_TEST)),
        version="javac -version",
        job=job_running(jobs, tree.folder, r"\S*mvnw? .*(test|verify|package|install)"),
    )


def gradle_project(tree: Tree, jobs: Sequence[Job]) -> Project | None:
    source = tree.first(
        "build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"
    )
    if source is None or "pom.xml" in tree.files:  # one of the two is enough
        return None
    gradle = ("sh ./gradlew" if "gradlew" in tree.files else "gradle") + " --no-daemon"
    # Gradle has no task that downloads every dependency's files.
    script = (
        'allprojects { p -> p.tasks.register("fetchAll") { doLast { p.configurations'
        ".findAll { it.canBeResolved }.each { c -> "
        "c.incoming.artifactView { it.lenient(true) }.files.files } } } }"
    )
    fetch = (
        f"""echo '{script}' > "$TMPDIR/fetch.gradle" && {gradle} -I "$TMPDIR/fetch.gradle" """
        "-Dorg.gradle.configuration-cache=false fetchAll"
    )
    return Project(
        (source,),
        f"gradle:jdk{_java(tree.text(source))}",
        setup=(fetch,),
        build=(f"{gradle} --offline --continue test",),
        tests=len(tree.matching(_TEST)),
        version="javac -version",
        reports=("*build/test-results/*.xml",),
        job=job_running(jobs, tree.folder, r"\S*gradlew? .*(test|check|build)"),
    )
