"""The keys of a repository's `.github/mikado.yml`."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
)

from mikado.config_values import (
    MAX_ITEMS,
    MAX_SERVICES,
    CheckName,
    Commands,
    Env,
    Image,
    OneOrMany,
    Services,
    TreePath,
    folded,
)

CONFIG_PATH = ".github/mikado.yml"


class Config(BaseModel):
    """How mikado-bot builds this repository, and who may direct it."""

    model_config = ConfigDict(extra="forbid", frozen=True, title=CONFIG_PATH)

    setup: Commands | None = Field(
        None,
        description="Installs dependencies. The only step with network.",
        examples=["npm ci"],
    )
    build: Commands | None = Field(
        None,
        description="A command, or a list of commands. Every one runs.",
        examples=["npm test"],
    )
    image: Image | None = Field(
        None, description="The toolchain, for the container sandbox.", examples=["node:22"]
    )
    reports: Annotated[tuple[TreePath, ...], Field(max_length=MAX_ITEMS), OneOrMany] = Field(
        (),
        description="JUnit XML or SARIF files that the build writes. `*` matches any text.",
        examples=["junit.xml"],
    )
    services: Services | None = Field(
        None,
        description="Servers that start fresh for each build, on its loopback.",
        examples=[[{"run": "redis-server", "port": 6379}]],
    )
    env: Env = Field({}, description="Variables for setup and the build.", examples=[{"TZ": "UTC"}])
    verdicts: Annotated[Literal["auto", "sandbox", "ci"], BeforeValidator(folded)] = Field(
        "auto", description="Whether the bot builds, or CI's checks decide.", examples=["ci"]
    )
    checks: Annotated[tuple[CheckName, ...], Field(max_length=MAX_ITEMS), OneOrMany] = Field(
        (), description="CI's checks that count. `*` matches any text.", examples=[["test"]]
    )
    timeout_minutes: float = Field(
        20,
        gt=0,
        le=1440,
        strict=True,
        description="How long setup may take, and then the build; or CI, to begin a check.",
        examples=[20],
    )
    retry_flaky: StrictBool = Field(
        True, description="Run failed tests again, to tell the flaky ones.", examples=[False]
    )
    parallel_leaves: int = Field(
        3,
        ge=1,
        le=20,
        strict=True,
        description="How many leaves' pull requests the bot keeps open at level 3.",
        examples=[3],
    )
    approvers: Annotated[Literal["write", "maintain", "admin"], BeforeValidator(folded)] = Field(
        "write", description="The permission needed to give commands.", examples=["write"]
    )
    graph_dir: TreePath = Field(
        "docs/mikado", description="The folder of the graph files.", examples=["docs/mikado"]
    )


EXPECTED = {
    "setup": f"a command or a list of at most {MAX_ITEMS}; quote one that YAML reads as a value",
    "build": f"a command or a list of at most {MAX_ITEMS}; quote one that YAML reads as a value",
    "image": "the name of a container image",
    "reports": f"a path or a list of at most {MAX_ITEMS}, each of at most 255 characters",
    "services": f"a list of at most {MAX_SERVICES}, each with `run` or `image`, one `port` from 1 "
    "to 65535, and perhaps `env`",
    "env": f"at most {MAX_ITEMS} `NAME: value` lines",
    "verdicts": "auto, sandbox or ci",
    "checks": f"a check's name or a list of at most {MAX_ITEMS}; quote one that starts with `*`",
    "timeout_minutes": "a number above 0 and at most 1440",
    "retry_flaky": "true or false",
    "parallel_leaves": "a whole number from 1 to 20",
    "approvers": "write, maintain or admin",
    "graph_dir": "a folder's path of at most 255 characters",
}


def schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **Config.model_json_schema()}
