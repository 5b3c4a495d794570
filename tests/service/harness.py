"""What the service's tests share: sample files, and a registry as its users reach it."""

import io
import json
import subprocess
import time
import zipfile
from functools import cache

import httpx

from app.accounts import service as accounts
from app.accounts.schemas import NewAccount
from app.demo.launch import ZMARK, environment
from app.demo.painter import paint, unrelated

Z = "the owner's secret phrase"
PATIENCE_SECONDS = 600  # only a hang should reach it


def encoded(image, format="JPEG", **options):
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()


@cache
def picture(manner, seed):
    return f"{manner} {seed}.jpg", encoded(paint(manner, seed), quality=92)


def works(manner="engraving", count=3):
    return [picture(manner, seed) for seed in range(count)]


def mimic(manner="engraving"):
    return picture(manner, 100)


@cache
def stranger(seed=1):
    return f"stranger {seed}.jpg", encoded(unrelated(seed), quality=92)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
    return out.getvalue()


def eventually(poll):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := poll()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def ok(response):
    assert response.is_success, response.text
    return response.json()


def problem(response, status, code):
    assert response.headers["content-type"] == "application/problem+json", response.text
    body = response.json()
    assert (response.status_code, body["status"], body["code"]) == (status, status, code), body
    return body


def zmark(*arguments, settings, status=0, **options):
    done = subprocess.run(
        [*ZMARK, *map(str, arguments)], env=environment(settings), capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def zmark_json(*arguments, **options):
    return json.loads(zmark(*arguments, "--json", **options).stdout)


class User(httpx.Client):
    def __init__(self, registry, url, role):
        self.key = accounts.create(registry, NewAccount(name=role, role=role))
        headers = {"Authorization": f"Bearer {self.key.api_key}"}
        # Plain HTTP on loopback: loading the certificate store would only cost time.
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)

    def submit(self, files=None, headers=None, **fields):
        parts = [("works", file) for file in (works() if files is None else files)]
        if file := fields.pop("identifier_file", None):
            parts.append(("identifier_file", file))
        return self.post("/v1/units", data={"title": "Etchings"} | fields, files=parts, headers=headers)

    def register(self, files=None, **fields):
        return ok(self.submit(files, **fields))

    def unit(self, unit):
        return ok(self.get(f"/v1/units/{unit['id']}"))

    def settled(self, unit):
        eventually(lambda: self.unit(unit)["state"] not in ("queued", "running"))
        return self.unit(unit)

    def add_works(self, unit, files):
        return self.post(f"/v1/units/{unit['id']}/works", files=[("works", file) for file in files])

    def examine(self, image, **fields):
        return self.post("/v1/verifications", data=fields, files={"image": image})

    def verify(self, image, **fields):
        return ok(self.examine(image, **fields))

    def claim(self, unit, image, identifier=None, **files):
        data = {"identifier": identifier} if identifier else {}
        return self.post(f"/v1/units/{unit['id']}/claims", data=data, files={"image": image} | files)
