"""Works a study's console through its WebSocket, as the page does."""

import asyncio

import aiohttp
import yaml

from salbridge.study.plan import PAPER
from tests.rigs import eventually


def write_plan(path, **changes):
    """The paper's plan, by default cut down to two trials in one block."""
    plan = yaml.safe_load(PAPER.read_bytes())
    short = {"practice": None, "scenarios": ["zebra", "far_side"], "blocks": plan["blocks"][3:], "cue_s": 1}
    short["check"] = {"targets_deg": [[0, 0], [10, 5]], "target_s": 1.2, "shake_s": 0}
    path.write_text(yaml.safe_dump(plan | short | changes, allow_unicode=True), encoding="utf-8")
    return path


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

    def until(self, condition, seconds=60):
        """Wait for a condition of the default seat's session, and return the session."""

        def holds():
            session = self.state()["seats"].get("default", {}).get("session")
            return session and condition(session) and session

        return eventually(holds, seconds, every_s=0.2)
