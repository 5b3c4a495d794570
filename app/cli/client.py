"""A client of the REST API."""

import secrets
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import httpx

from app.cli.output import Json, progress_bar
from app.errors import ZmarkError
from models.filenames import files_in

_POLL_SECONDS = 0.3
_UPLOAD_TRIES = 3
_LONGEST_PAGE = 200


class Refused(ZmarkError):
    """The registry answered with a problem."""

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        if response.headers.get("content-type") == "application/problem+json":
            self.problem: Json = response.json()
        else:
            self.problem = {"detail": f"{response.url} answered {response.status_code}. Is it a Zmark registry?"}
        super().__init__(self.problem["detail"])


class Unreachable(ZmarkError):
    pass


class Client:
    def __init__(self, url: str, api_key: str | None = None) -> None:
        self._http = httpx.Client(
            base_url=url,
            headers={b"Authorization": f"Bearer {api_key.strip()}".encode()} if api_key else {},
            timeout=httpx.Timeout(60, read=1800),  # a registry reads every work before it answers a registration
            mounts={"all://127.0.0.1": None},  # never through a proxy
        )

    def call(self, method: str, path: str, **options: Any) -> Json:
        answer: Json = self.fetch(method, path, **options).json()
        return answer

    def fetch(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self._answer(method, path, **options) as response:
            response.read()
            return response

    def download(self, path: str, file: BinaryIO, params: Json) -> None:
        with self._answer("GET", path, params=params) as response:
            file.writelines(response.iter_bytes())

    @contextmanager
    def _answer(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise Refused(response)
                yield response
        except httpx.TransportError as error:
            raise Unreachable(
                f"No answer from {self._http.base_url} ({error}). Start `zmark serve`, or set ZMARK_URL."
            ) from error

    def every(self, path: str, **filters: str | int) -> Iterator[Json]:
        """All the items of a paged list."""
        filters = {"limit": _LONGEST_PAGE} | filters
        page = self.call("GET", path, params=filters)
        yield from page["items"]
        while page["next"] is not None:
            page = self.call("GET", path, params=filters | {"after": page["next"]})
            yield from page["items"]

    def send_image(self, path: str, image: Path, fields: Json, identifier_file: Path | None = None) -> Json:
        files = _identifier_part(identifier_file)
        with image.open("rb") as file:
            return self.call("POST", path, data=_given(fields), files=[*files, ("image", (_name(image.name), file))])

    def send_images(self, path: str, images: dict[str, Path], fields: Json) -> Json:
        with ExitStack() as stack:
            return self.call("POST", path, data=_given(fields), files=_parts("images", images, stack))

    def register(self, works: dict[str, Path], fields: Json, identifier_file: Path | None = None) -> Json:
        """Upload `works`, by name. A broken connection is retried under one idempotency key."""
        self.call("GET", "/v1/account")  # learn of a wrong address or key before packing and sending anything
        with ExitStack() as stack:
            files = _identifier_part(identifier_file) + _parts("works", works, stack)
            request = {"data": _given(fields), "files": files, "headers": {"Idempotency-Key": secrets.token_hex(16)}}
            for pause in range(1, _UPLOAD_TRIES):
                try:
                    return self.call("POST", "/v1/units", **request)
                except Unreachable:
                    time.sleep(pause)
            return self.call("POST", "/v1/units", **request)

    def settled(self, unit_id: str) -> Json:
        return self.finished(f"/v1/units/{unit_id}")

    def finished(self, path: str) -> Json:
        """A unit or an audit, once its job has ended."""
        with progress_bar() as bar:
            task = bar.add_task("queued", total=1)
            while (thing := self.call("GET", path))["state"] in ("queued", "running"):
                bar.update(task, completed=thing["job"]["progress"], description=thing["job"]["stage"] or "queued")
                time.sleep(_POLL_SECONDS)
        return thing


def files_under(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each file, and each folder's files but for hidden ones, under the name by which its owner knows it."""
    for path in paths:
        if path.is_dir():
            yield from ((file.relative_to(path).as_posix(), file) for file in files_in(path))
        else:
            yield path.name, path


def _parts(field: str, files: dict[str, Path], stack: ExitStack) -> list[tuple[str, Any]]:
    bar = stack.enter_context(progress_bar())
    return [
        (field, (name, bar.wrap_file(file, file.seek(0, 2), description="uploading")))
        for name, file in _packed(files, stack)
    ]


def _packed(works: dict[str, Path], stack: ExitStack) -> Iterator[tuple[str, BinaryIO]]:
    """Zips go as they are, and the rest in one more: hundreds of open files would pass the limit on macOS."""
    loose = {name: path for name, path in works.items() if path.suffix.lower() != ".zip"}
    for name in sorted(works.keys() - loose.keys()):
        yield _name(name), stack.enter_context(works[name].open("rb"))
    if loose:
        bundle = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115  (the stack closes it)
        with zipfile.ZipFile(bundle, "w", strict_timestamps=False) as archive:
            for name, path in loose.items():
                archive.write(path, _name(name))
        yield "files.zip", bundle


def _name(filename: str) -> str:
    """A name from a disk may hold bytes that are not text."""
    return filename.encode(errors="replace").decode()


def _identifier_part(path: Path | None) -> list[tuple[str, Any]]:
    return [("identifier_file", (_name(path.name), path.read_bytes()))] if path else []


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
