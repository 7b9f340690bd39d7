"""The pages. The printed token opens the form, and a state ties GitHub's answer to that form."""

import hmac
import json
import secrets
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus

import structlog
from flask import Blueprint, Response, render_template, request

from bot.setup import env_file
from bot.setup.manifest import Choices, WrongChoices, has_fixed_github
from bot.setup.registration import Registration
from worker.addresses import is_local, web_address
from worker.builds.settings import ENV_FILE
from worker.faults import Denied, TryLater
from worker.services import Services
from worker.settings import SettingsError

log = structlog.get_logger()

_MAX_FORM = 16 * 1024
_HEADERS = {
    "Cache-Control": "no-store",
    # The address holds the token. "no-referrer" would blank the Origin of our own form too.
    "Referrer-Policy": "strict-origin",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def _page(template: str, status: HTTPStatus = HTTPStatus.OK, **values: object) -> Response:
    return Response(render_template(f"{template}.html", **values), status, _HEADERS)


class Setup:
    """Open until an App is configured. What it knows meanwhile stays in this process."""

    def __init__(self, services: Services) -> None:
        self._services, self._settings = services, services.settings
        self._file = services.settings.data_dir / ENV_FILE
        self._token = secrets.token_urlsafe(24)
        self._sent: dict[str, Choices] = {}  # by state
        self._claimed: dict[str, Registration] = {}  # by state, until they are stored
        self._finishing = threading.Lock()
        self.pages = Blueprint("setup", __name__, template_folder="templates")
        self.pages.before_request(lambda: None if request.path == "/" else self._closed())
        self.pages.get("/")(self._home)
        self.pages.get("/setup")(self._form)
        self.pages.post("/setup")(self._review)
        self.pages.get("/setup/callback")(self._callback)
        self.pages.errorhandler(SettingsError)(self._wrong_settings)

    def invite(self, host: str, port: int) -> None:
        """Printed and not logged, so that no log level hides the link."""
        if self._services.credentials is None:
            host = "127.0.0.1" if host in ("0.0.0.0", "::", "*") else host
            here = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            link = f"{self._settings.public_url or here}/setup?token={self._token}"
            text = f"No GitHub App is configured. Register one at this link:\n\n    {link}\n\n"
            sys.stdout.write(text)
            sys.stdout.flush()

    def _closed(self) -> Response | None:
        request.max_content_length = _MAX_FORM
        return _page("closed", HTTPStatus.NOT_FOUND) if self._services.credentials else None

    def _home(self) -> Response:
        return _page("home", has_app=self._services.credentials is not None)

    def _is_invited(self, values: Mapping[str, str]) -> bool:
        return hmac.compare_digest(values.get("token", "").encode(), self._token.encode())

    def _form(self) -> Response:
        if not self._is_invited(request.args):
            return _page("uninvited", HTTPStatus.FORBIDDEN)
        here = f"https://{request.host}"  # only a guess, for the operator to correct
        guesses = {
            "public_url": "" if is_local(here) else here,
            "name": f"mikado-{secrets.token_hex(3)}",  # names are unique across GitHub
        }
        return self._ask(guesses, {})

    def _ask(self, form: Mapping[str, str], faults: Mapping[str, str]) -> Response:
        settings = self._settings
        fixed = {"public_url": settings.public_url} if settings.public_url else {}
        fixed |= {"github_url": settings.github_url} if has_fixed_github(settings) else {}
        return _page(
            "form",
            HTTPStatus.BAD_REQUEST if faults else HTTPStatus.OK,
            token=self._token,
            form={"github_url": settings.github_url, **form, **fixed},
            fixed=fixed,
            faults=faults,
        )

    def _review(self) -> Response:
        if not self._is_invited(request.form):
            return _page("uninvited", HTTPStatus.FORBIDDEN)
        try:
            choices = Choices.read(request.form, self._settings)
            tempfile.TemporaryFile(dir=self._file.resolve().parent).close()
        except WrongChoices as wrong:
            return self._ask(request.form, wrong.faults)
        except OSError as error:  # better known before GitHub has made a key
            status = HTTPStatus.INTERNAL_SERVER_ERROR
            return _page("unwritable", status, file=self._file, reason=error.strerror)
        origin = choices.public_url or request.host_url.rstrip("/")
        with suppress(ValueError):
            origin = web_address(request.origin or "")
        state = secrets.token_urlsafe(24)
        self._sent[state] = choices
        manifest = json.dumps(choices.manifest(origin))
        return _page("review", choices=choices, state=state, manifest=manifest)

    def _callback(self) -> Response:
        state, code = request.args.get("state", ""), request.args.get("code", "")
        if state not in self._sent or not code:
            return _page("unexpected", HTTPStatus.FORBIDDEN)
        with self._finishing:
            return self._closed() or self._finish(state, code)

    def _finish(self, state: str, code: str) -> Response:
        choices, is_first = self._sent[state], state not in self._claimed
        try:
            app = self._claimed.get(state) or Registration.claim(choices, code)
        except (TryLater, Denied) as error:
            reason = str(error).rpartition("/conversions: ")[2]  # the path holds the code
            is_final = isinstance(error, Denied)
            status = HTTPStatus.BAD_REQUEST if is_final else HTTPStatus.BAD_GATEWAY
            return _page("unclaimed", status, choices=choices, reason=reason, is_final=is_final)
        self._claimed[state] = app
        try:
            env_file.store(self._file, app.settings)
        except (OSError, SettingsError) as error:
            log.error("the App is not stored", file=str(self._file), reason=str(error))
            # Only the request that brought a live code sees the key: addresses get logged.
            shown = app.settings if is_first else {}
            status = HTTPStatus.INTERNAL_SERVER_ERROR
            return _page("unstored", status, file=self._file, reason=error, settings=shown)
        self._claimed.clear()
        log.info("App registered", app=app.slug, install=app.install_url)
        return _page(
            "done",
            app=app,
            file=self._file,
            needs_secret=choices.public_url and app.is_secret_ours and not self._share_secret(app),
            is_served=self._settings.may_serve(app.owner),
        )

    def _share_secret(self, app: Registration) -> bool:
        config = {"url": app.choices.webhook_url, "content_type": "json", "secret": app.secret}
        try:
            self._services.app.request("PATCH", "/app/hook/config", body=config)
        except (TryLater, Denied) as error:
            log.error("GitHub does not have the webhook secret", reason=str(error))
            return False
        return True

    def _wrong_settings(self, error: Exception) -> Response:
        log.error("wrong setting", reason=str(error))
        return _page("misconfigured", HTTPStatus.INTERNAL_SERVER_ERROR)
