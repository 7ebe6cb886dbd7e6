"""The calls that Likewise makes. Only one that reads, or was turned away as busy, is repeated."""

import random
import re
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any, Self, TypeVar

import httpx
from pydantic import ValidationError

from survey.prolific.replies import (
    Balance,
    BulkBonus,
    Cost,
    Entry,
    Keys,
    Listing,
    Place,
    R,
    Record,
    Reply,
    Results,
    SubmissionCount,
)
from survey.prolific.rules import bonus_lines
from survey.rules.refusal import Refusal

TIMEOUT_SECONDS = 20
PAUSES_BETWEEN_READS = (1.0, 3.0)
PAUSES_WHEN_BUSY = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
READ_AT_ONCE = 4
PAGE_SIZE = 100
MOST_LISTED = 100_000
MOST_QUOTED = 400  # characters of an error

# Replies that say a request was not carried out. After any other failure, it may have been.
_REFUSALS = {400, 401, 402, 403, 404, 405, 422, 429}
_PASSING = {500, 502, 503, 504}

Listed = TypeVar("Listed", Entry, Place)


class ProlificError(Refusal):
    def __init__(self, reason: str, *, status: int = 0, did_nothing: bool = False) -> None:
        super().__init__(reason)
        self.status, self.did_nothing = status, did_nothing


class Prolific:
    def __init__(self, *, base: str, token: str) -> None:
        self._token = token
        self._http = httpx.Client(
            base_url=base, headers={"Authorization": f"Token {token}"}, timeout=TIMEOUT_SECONDS
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def check_token(self) -> None:
        self._get(Reply, "users/me/")

    def workspaces(self) -> list[Place]:
        return self._places("workspaces/")

    def projects(self, workspace: str) -> list[Place]:
        return self._places(f"workspaces/{workspace}/projects/")

    def project(self, project: str) -> Place:
        return self._get(Place, f"projects/{project}/")

    def balance(self, workspace: str) -> Balance:
        return self._get(Balance, f"workspaces/{workspace}/balance/")

    def cost(self, study: str) -> Cost:
        """Once every place is filled, at its workspace's fees."""
        return self._get(Cost, f"studies/{study}/cost/", is_projected="true")

    def signing_keys(self) -> list[dict[str, Any]]:
        return self._get(Keys, str(self._http.base_url.join("/.well-known/study/jwks.json"))).keys

    def studies(self, project: str) -> list[Listing]:
        path = f"projects/{project}/studies/"
        return self._get(Results[Listing], path, ordering="-date_created").results

    def study(self, study: str) -> Listing:
        return self._get(Listing, f"studies/{study}/")

    def create_study(self, fields: dict[str, Any]) -> Listing:
        return _read(Listing, self._send("POST", "studies/", json=fields))

    def update_study(self, study: str, fields: dict[str, Any]) -> None:
        self._send("PATCH", f"studies/{study}/", json=fields)

    def move_study(self, study: str, action: str) -> None:
        self._send("POST", f"studies/{study}/transition/", json={"action": action})

    def submissions(self, study: str) -> tuple[list[Entry], int]:
        """Each once, and how many Prolific counts but would not list."""
        found: dict[str, Entry] = {}
        query: dict[str, Any] = {"study": study, "ordering": "started_at", "page_size": PAGE_SIZE}
        for _ in range(2):  # pages shift while people arrive
            total = self._get(SubmissionCount, f"studies/{study}/submissions/counts/").TOTAL
            found |= self._all(Results[Entry], "submissions/", lambda n, _: query | {"page": n})
            if len(found) >= total:
                break
        return list(found.values()), max(total - len(found), 0)

    def submission(self, submission: str) -> Record:
        return self._get(Record, f"submissions/{submission}/")

    def records(self, submissions: Iterable[str]) -> list[Record]:
        with ThreadPoolExecutor(READ_AT_ONCE) as pool:
            return list(pool.map(self.submission, submissions))

    def demographics(self, study: str) -> bytes:
        path = f"studies/{study}/demographic-export/"
        return self._send("POST", path, json={"filters": []}).content

    def move_submission(self, submission: str, action: str, **details: str) -> None:
        path = f"submissions/{submission}/transition/"
        self._send("POST", path, json={"action": action, **details})

    def request_return(self, submission: str, reason: str) -> None:
        path = f"submissions/{submission}/request-return/"
        self._send("POST", path, json={"request_return_reasons": [reason]})

    def approve(self, submissions: Sequence[str]) -> None:
        """Prolific does it later. Asking twice pays once."""
        self._send("POST", "submissions/bulk-approve/", json={"submission_ids": submissions})

    def set_up_bonuses(self, study: str, bonuses: Iterable[tuple[str, int]]) -> BulkBonus:
        """This pays nothing yet."""
        asked = {"study_id": study, "csv_bonuses": bonus_lines(bonuses)}
        return _read(BulkBonus, self._send("POST", "submissions/bonus-payments/", json=asked))

    def pay_bonuses(self, bulk: str) -> None:
        """Asking twice pays twice."""
        self._send("POST", f"bulk-bonus-payments/{bulk}/pay/")

    def _places(self, path: str) -> list[Place]:
        found = self._all(Results[Place], path, lambda _, n: {"limit": PAGE_SIZE, "offset": n})
        return list(found.values())

    def _all(
        self, shape: type[Results[Listed]], path: str, query: Callable[[int, int], dict[str, Any]]
    ) -> dict[str, Listed]:
        """By id. `query` asks for a page, given its number and how many came before it.

        No reply says that a page is the last, and Prolific may give fewer than were asked.
        """
        found: dict[str, Listed] = {}
        for page in count(1):
            try:
                listed = self._get(shape, path, **query(page, len(found))).results
            except ProlificError as error:
                if page == 1 or error.status != 404:
                    raise
                break
            if not (new := {one.id: one for one in listed if one.id and one.id not in found}):
                break
            found |= new
            if len(found) > MOST_LISTED:
                raise Refusal(f"Likewise reads up to {MOST_LISTED:,} entries of Prolific’s lists.")
        return found

    def _get(self, shape: type[R], path: str, **query: Any) -> R:
        for pause in PAUSES_BETWEEN_READS:
            try:
                return _read(shape, self._send("GET", path, params=query))
            except ProlificError as error:
                if error.status not in _PASSING:
                    raise
            time.sleep(pause)
        return _read(shape, self._send("GET", path, params=query))

    def _send(self, method: str, path: str, **content: Any) -> httpx.Response:
        response = self._request(method, path, **content)
        for pause in PAUSES_WHEN_BUSY:
            if response.status_code != 429:
                break
            asked = response.headers.get("Retry-After", "")
            wait = min(max(pause, int(asked) if asked.isdecimal() else 0), PAUSES_WHEN_BUSY[-1])
            time.sleep(wait * random.uniform(1, 1.25))  # so that two callers fall out of step
            response = self._request(method, path, **content)
        if response.is_success:
            return response
        status = response.status_code
        raise ProlificError(self._explain(response), status=status, did_nothing=status in _REFUSALS)

    def _request(self, method: str, path: str, **content: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **content)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise ProlificError("Prolific could not be reached.", did_nothing=True) from None
        except httpx.TimeoutException:
            raise ProlificError(f"Prolific did not answer in {TIMEOUT_SECONDS} seconds.") from None
        except httpx.HTTPError:
            raise ProlificError("The connection to Prolific broke before it answered.") from None

    def _explain(self, response: httpx.Response) -> str:
        status, said = response.status_code, ""
        with suppress(ValueError, RecursionError):
            said = " ".join(dict.fromkeys(_sentences(response.json())))
        # Messages are stored, where no erasure would find an id.
        said = re.sub(r"\b[0-9a-f]{24}\b", "[id]", said.replace(self._token, "[hidden]"))
        said = " ".join(said.replace("\0", "").split())[:MOST_QUOTED]
        if status == 401:
            lead = "Prolific does not accept the token, which is wrong or has been revoked."
        elif status == 429:
            lead = "Prolific is busy, and asks you to try again in a few minutes."
        elif status >= 500:
            lead = f"Prolific had a fault of its own (status {status})."
        else:
            lead = f"Prolific refused (status {status})."
        return f"{lead} It said: “{said}”" if said else lead


def _read(shape: type[R], response: httpx.Response) -> R:
    try:
        return shape.model_validate_json(response.content)
    except (ValidationError, OverflowError):
        raise ProlificError("Prolific’s reply was not in the form that it documents.") from None


def _sentences(body: Any) -> list[str]:
    """An error is `{error: {…}}`, that inner object alone, or `{message, detail}`."""
    error = body.get("error", body) if isinstance(body, dict) else body
    if isinstance(error, dict) and error.keys() & {"title", "message", "detail"}:
        error = [error.get(name) for name in ("title", "message", "detail")]
    return _flattened(error)


def _flattened(detail: Any) -> list[str]:
    if isinstance(detail, dict):
        return [f"{name}: {' '.join(_flattened(value))}" for name, value in detail.items()]
    if isinstance(detail, list):
        return [sentence for part in detail for sentence in _flattened(part)]
    return [f"{str(detail).rstrip('.')}."] if detail else []
