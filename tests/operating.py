"""Works a study's console through its WebSocket, as the page does."""

import asyncio
from contextlib import contextmanager

import aiohttp
import yaml

from salbridge.study.plan import PAPER, load_plan
from salbridge.workflows.serve import background_bridge, open_console
from tests.rigs import eventually

ODD_NAMES = ("../x", "CON", "a:b", "=1+1", "<b>", "a\0b", "a\r\nb", "__proto__", "constructor", "W" * 200)


def write_plan(path, **changes):
    """The paper's plan, by default cut down to two trials in one block."""
    plan = yaml.safe_load(PAPER.read_bytes())
    short = {"practice": None, "scenarios": ["zebra", "far_side"], "blocks": plan["blocks"][3:], "cue_s": 1}
    short["check"] = {"targets_deg": [[0, 0], [10, 5]], "target_s": 1.2, "shake_s": 0}
    path.write_text(yaml.safe_dump(plan | short | changes, allow_unicode=True), encoding="utf-8")
    return path


@contextmanager
def console(recordings, plan=None):
    """A bridge and its console in this process. Yields the server and the operator."""
    with background_bridge(recordings) as server, open_console(server, load_plan(plan), 0) as url:
        yield server, Operator(url)


class Operator:
    def __init__(self, url):
        self.url = url

    async def _exchange(self, request, keys):
        async with (
            aiohttp.ClientSession() as web,
            web.ws_connect(f"{self.url}socket", origin=self.url.rstrip("/")) as socket,
        ):
            await socket.send_json(request)
            while not keys & (message := await socket.receive_json(timeout=60)).keys():
                pass
            return message

    def ask(self, do, **fields):
        return asyncio.run(self._exchange({"do": do, **fields}, {"done", "error"}))

    def do(self, do, **fields):
        answer = self.ask(do, **fields)
        assert "error" not in answer, answer
        return answer["lines"]

    def state(self):
        return asyncio.run(self._exchange({"do": "watch"}, {"state"}))["state"]

    def views(self):
        return asyncio.run(self._exchange({"do": "watch"}, {"views"}))["views"]

    def get(self, what, **query):
        async def fetch():
            async with aiohttp.ClientSession() as web, web.get(self.url + what, params=query) as answer:
                assert answer.ok, await answer.text()
                return await answer.json()

        return asyncio.run(fetch())

    def until(self, condition, seconds=60, seat="default", every_s=0.1):
        """Wait for a condition of a seat's session, and return the session."""

        def holds():
            session = self.state()["seats"].get(seat, {}).get("session")
            return session and condition(session) and session

        return eventually(holds, seconds, every_s)
