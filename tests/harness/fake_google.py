"""Cloud Logging's `entries:list` and Google's token endpoints, written from their documentation."""

import base64
import json
import os
import random
import re
import subprocess
import time
import urllib.parse
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from harness import logging_filter
from harness.builders import Json
from harness.paths import search_path
from harness.recordings import rfc3339

READ_SCOPE = "https://www.googleapis.com/auth/logging.read"
PLATFORM_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
RESOURCE = r"(projects|folders|organizations|billingAccounts)/[^/]+(/locations/[^/]+/buckets/[^/]+/views/[^/]+)?"
GCLOUD = """#!/bin/sh
[ "$*" = "config get project" ] || exit 2
echo "Your active configuration is: [default]" >&2
cat "$(dirname "$0")/project" 2>/dev/null || echo "(unset)" >&2
"""
Answer = tuple[int, Json | str]
BAD_GRANT: Answer = 400, {"error": "invalid_grant", "error_description": "Bad credentials"}


def _error(status: int, message: str) -> Answer:
    return status, {"error": {"code": status, "message": message}}


def _unpack(part: str) -> bytes:
    assert "=" not in part
    return base64.urlsafe_b64decode(part + "==")


def gke_entry(
    time: int, namespace: str, pod: str, payload: str | Json, cluster: str = "lab/us-east1/east", **fields: Any
) -> Json:
    place = dict(zip(("project_id", "location", "cluster_name"), cluster.split("/"), strict=True))
    place |= {"namespace_name": namespace, "pod_name": pod, "container_name": "main"}
    return {
        "timestamp": time,
        "insertId": f"{random.getrandbits(64):016x}",
        "resource": {"type": "k8s_container", "labels": place},
        "severity": "INFO",
        "textPayload" if isinstance(payload, str) else "jsonPayload": payload,
        **fields,
    }


@dataclass
class FakeGoogle:
    folder: Path
    url: str = ""
    entries: list[Json] = field(default_factory=list)
    readable: set[str] = field(default_factory=lambda: {"projects/lab"})
    reads_left: int = 60  # In this minute.
    chargeable: set[str] = field(default_factory=lambda: {"lab", "payer"})  # As X-Goog-User-Project.
    has_shared_quota: bool = True  # That of gcloud's own project, for a person who charges no other.
    people: set[str] = field(default_factory=set)  # The access tokens of their logins.
    workforce_token: str = "workforce"  # A refresh token, which each use replaces.
    short_pages: random.Random | None = None  # A search that runs out of time gives what it has, and a token.
    scopes: dict[str, str] = field(default_factory=dict)  # Of each valid access token.
    pages: dict[str, tuple[str, str, Any]] = field(default_factory=dict)  # Filter, order and last key, by page token.
    requests: list[tuple[str, Any, str]] = field(default_factory=list)  # Path, headers and body.

    def environment(self, gclouds_project: str = "") -> dict[str, str]:
        """Has runlens find this metadata server, and a stand-in for gcloud."""
        programs = self.folder / "gcloud-bin"
        programs.mkdir(exist_ok=True)
        (programs / "gcloud").write_text(GCLOUD)
        (programs / "gcloud").chmod(0o755)
        if gclouds_project:
            (programs / "project").write_text(gclouds_project + "\n")
        return {"GCE_METADATA_HOST": self.url.removeprefix("http://"), "PATH": f"{programs}{os.pathsep}{search_path()}"}

    def service_account(self) -> Json:
        key = self.folder / "key.pem"
        subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        names = {"client_email": "reader@lab.example", "private_key_id": "1", "project_id": "lab"}
        return {"type": "service_account", "private_key": key.read_text(), "token_uri": f"{self.url}/token", **names}

    def _is_signed(self, jwt: str) -> bool:
        content, _, signature = jwt.rpartition(".")
        (self.folder / "signature").write_bytes(_unpack(signature))
        verify = ["openssl", "dgst", "-sha256", "-prverify", "key.pem", "-signature", "signature"]
        return subprocess.run(verify, input=content.encode(), cwd=self.folder, capture_output=True).returncode == 0

    def _issue(self, scope: str) -> str:
        token = f"token-{len(self.requests)}"
        self.scopes[token] = scope
        return token

    def _granted_scope(self, form: dict[str, str]) -> str | None:
        grant = form.get("grant_type", "").removeprefix("urn:ietf:params:oauth:grant-type:")
        if grant == "jwt-bearer" and self._is_signed(form["assertion"]):
            header, claims = (json.loads(_unpack(part)) for part in form["assertion"].split(".")[:2])
            is_current = claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600
            if header["alg"] == "RS256" and claims["aud"] == f"{self.url}/token" and is_current:
                return str(claims["scope"])
        if grant == "refresh_token" and (form.get("client_secret"), form["refresh_token"]) == ("hush", "refresh"):
            return PLATFORM_SCOPE
        needed = {"audience", "requested_token_type", "subject_token_type", "scope"}
        if grant == "token-exchange" and form["subject_token"] == "subject" and needed <= set(form):
            return form["scope"]
        return None

    def _token(self, form: dict[str, str]) -> Answer:
        granted = self._granted_scope(form)
        if not granted:
            return BAD_GRANT
        token = self._issue(granted)
        if form["grant_type"] == "refresh_token":
            self.people.add(token)
        return 200, {"access_token": token, "expires_in": 3599}

    def _workforce_token(self, form: dict[str, str], headers: Any) -> Answer:
        if headers.get("Authorization") != "Basic " + base64.b64encode(b"1:hush").decode():
            return 401, {"error": "invalid_client"}
        if form != {"grant_type": "refresh_token", "refresh_token": self.workforce_token}:
            return BAD_GRANT
        self.workforce_token += "+"
        token = self._issue(PLATFORM_SCOPE)
        return 200, {"access_token": token, "expires_in": 3599, "refresh_token": self.workforce_token}

    def _refusal_to_charge(self, token: str, payer: str | None) -> Answer | None:
        if payer is not None and payer not in self.chargeable:
            role = "roles/serviceusage.serviceUsageConsumer"
            return _error(403, f"Caller does not have required permission to use project {payer}. Grant {role}")
        if payer is None and token in self.people and not self.has_shared_quota:
            return _error(429, "Quota exceeded for quota metric 'Read requests'")
        return None

    def _list(self, request: Json) -> Answer:
        if unknown := set(request) - {"resourceNames", "filter", "orderBy", "pageSize", "pageToken"}:
            return _error(400, f"Unknown name {unknown}")
        names, text, order = request.get("resourceNames"), request.get("filter", ""), request.get("orderBy")
        size = request.get("pageSize", 50)
        if not names or not all(re.fullmatch(RESOURCE, name) for name in names):
            return _error(400, "Invalid resourceNames")
        if not 0 <= size <= 1000 or order not in ("timestamp asc", "timestamp desc"):
            return _error(400, "Invalid pageSize or orderBy")
        if not self.readable.issuperset(names):
            return _error(403, "Permission denied for all log views")
        self.reads_left -= 1
        if self.reads_left < 0:
            return _error(429, "Quota exceeded for quota metric 'Read requests'")
        *question, last = (
            self.pages.get(request["pageToken"], ("", "", None)) if "pageToken" in request else (text, order, None)
        )
        if question != [text, order]:
            return _error(400, "page_token doesn't match arguments from the request")
        try:
            matches = logging_filter.parse(text)
        except logging_filter.FilterError as error:
            return _error(400, str(error))
        is_descending = order.endswith("desc")
        keyed = {(entry["timestamp"], entry["insertId"]): entry for entry in self.entries if matches(entry)}
        keys = [
            k for k in sorted(keyed, reverse=is_descending) if not last or (k < last if is_descending else k > last)
        ]
        page = keys[: self.short_pages.choice([0, size // 2, size, size]) if self.short_pages else size]
        reply: Json = {"entries": [{**keyed[key], "timestamp": rfc3339(key[0])} for key in page]} if page else {}
        if len(page) < len(keys):
            reply["nextPageToken"] = f"page-{len(self.requests)}"
            self.pages[reply["nextPageToken"]] = (text, order, page[-1] if page else last)
        return 200, reply

    def answer(self, path: str, headers: Any, body: str) -> Answer:
        self.requests.append((path, headers, body))
        token = headers.get("Authorization", "").removeprefix("Bearer ")
        scope = self.scopes.get(token)
        if path == "/token":
            return self._token(dict(urllib.parse.parse_qsl(body)))
        if path == "/v1/oauthtoken":
            return self._workforce_token(dict(urllib.parse.parse_qsl(body)), headers)
        if path.startswith("/computeMetadata/v1/"):
            if headers.get("Metadata-Flavor") != "Google":
                return 403, "Missing Metadata-Flavor:Google header"
            if path.endswith("/project/project-id"):
                return 200, "lab"
            return 200, {"access_token": self._issue(READ_SCOPE), "expires_in": 3599}
        if path == "/subject":
            return (200, '{"value": "subject"}') if headers.get("Metadata") == "True" else (400, "")
        if not scope:
            return _error(401, "Request had invalid authentication credentials")
        if path == "/impersonate" and scope == PLATFORM_SCOPE:
            expiry = rfc3339(time.time_ns() + 3600 * 10**9)
            return 200, {"accessToken": self._issue(json.loads(body)["scope"][0]), "expireTime": expiry}
        if path == "/v2/entries:list" and scope in (READ_SCOPE, PLATFORM_SCOPE):
            return self._refusal_to_charge(token, headers.get("X-Goog-User-Project")) or self._list(json.loads(body))
        return _error(403, "Request had insufficient authentication scopes")

    def handler(self) -> type[BaseHTTPRequestHandler]:
        google = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                status, reply = google.answer(self.path, self.headers, body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

            do_POST = do_GET

            def log_message(self, *_: Any) -> None:
                pass

        return Handler
