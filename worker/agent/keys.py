"""Which of an agent command's variables are keys, and to which servers each may go."""

import re

from worker.agent.settings import AgentSettings
from worker.builds.masking import SECRET_NAME
from worker.builds.network.hosts import servers_in
from worker.builds.network.keys import Key
from worker.builds.runner import Access
from worker.builds.settings import without_proxies

# By how a variable's name begins.
_PROVIDERS = {
    "ANTHROPIC_": "api.anthropic.com",
    "CLAUDE_": "api.anthropic.com",
    "OPENAI_": "api.openai.com",
    "CODEX_": "api.openai.com",
    "GEMINI_": "generativelanguage.googleapis.com",
    "GOOGLE_": "generativelanguage.googleapis.com",
    "OPENROUTER_": "openrouter.ai",
    "MISTRAL_": "api.mistral.ai",
    "DEEPSEEK_": "api.deepseek.com",
    "GROQ_": "api.groq.com",
    "XAI_": "api.x.ai",
}
_KIND = re.compile(r"(sk-(ant-[a-z]{3,5}\d\d-)?)?")  # tools tell kinds of keys by this
_SHORTEST_KEY = 8
_ASSIGNMENT = re.compile(r"""([\w-]+)[= ]["']?(https?://\S+)""")
_SERVER_NAME = re.compile(r"base|endpoint|host|server|(api|model|llm).?url", re.IGNORECASE)


def access_for(settings: AgentSettings) -> Access:
    values = settings.agent_environment
    plain = {name: value for name, value in values.items() if not _is_key(name, value)}
    command, model_url = settings.agent_command or "", str(settings.model_url or "")
    # A key does not go to every address in the command: one may be a package index.
    given = [*without_proxies(plain).items(), *_ASSIGNMENT.findall(command)]
    named = servers_in([model_url, *(url for name, url in given if _SERVER_NAME.search(name))])
    keys = []
    for name in sorted(values.keys() - plain.keys()):
        own = [f"https://{host}" for start, host in _PROVIDERS.items() if name.startswith(start)]
        servers = servers_in(own) | named or servers_in([command])
        kind = _KIND.match(value := values[name])
        stand_in = f"{kind[0] if kind else ''}mikado-stand-in-for-{name}"
        keys.append(Key(name, stand_in, value, servers))
    return Access(
        network=True, variables=plain, hosts=list(servers_in([command, model_url])), keys=keys
    )


def _is_key(name: str, value: str) -> bool:
    if len(value) < _SHORTEST_KEY or value.startswith(("/", "http://", "https://")):
        return False
    return value.startswith("sk-") or bool(SECRET_NAME.search(name))
