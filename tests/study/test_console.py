"""In Chromium."""

import http.client
import http.server
import itertools
import shutil
import signal
import threading
import time
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from salbridge import Client
from tests.operating import ODD_NAMES, console, write_plan
from tests.rigs import AHEAD, FOV, HERE, Stranger, eventually, picture, segments

NAME = "<img src=x onerror=\"document.title='broken'\"><b>Zoë</b>"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
OFFLINE += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
INTACT = "!document.querySelector('b') && document.documentElement.scrollWidth <= innerWidth"
LISTEN = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (to) {
  if (to instanceof AudioDestinationNode) connect.call(this, (window.ear = new AnalyserNode(this.context)));
  return connect.call(this, to);
};
window.loudness = () => {
  const wave = new Float32Array(2048);
  ear.getFloatTimeDomainData(wave);
  return Math.max(...wave);
};
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1400, "height": 800}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.add_init_script(LISTEN)
    yield page
    page.close()
    assert errors == []


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_a_session_from_consent_to_withdrawal(page, serve, launch, model, recordings, tmp_path):
    bridge, asked = serve("--plan", write_plan(tmp_path / "plan.yaml"), "--model", model), []
    launch("simulate", "--follow", "--connect", bridge.address, "--speed", 3, "--width", 160)
    page.on("request", lambda request: asked.append(request.url))
    page.goto(bridge.console)
    expect(page.locator("#synthetic")).to_be_visible()
    page.get_by_label("Pseudonym", exact=True).fill(NAME)
    click(page, "Start")
    assert not (recordings / "sessions").exists()
    page.get_by_label("informed consent").check()
    click(page, "Start")
    expect(page.locator("#who")).to_have_text(NAME)
    expect(page.locator("#check")).to_contain_text("accuracy 0.0")
    expect(page.locator("#caption")).to_contain_text(f"{NAME}, trial")
    for shown in ("frame", "gaze", "attention", "uncertainty"):
        expect(page.locator(f"#{shown}")).to_be_visible()
    click(page, "Pause now")
    expect(page.locator("#doing")).to_have_text("Paused.")
    eventually(lambda: [s.outcome for s in segments(recordings) if s.trial] == ["completed", "aborted"])
    expect(page.locator("#count")).to_have_text("0 of 2 trials done")
    expect(page.locator("#caption")).to_contain_text("Between trials")

    click(page, "Resume")
    expect(page.locator("#caption")).to_contain_text(f"{NAME}, trial")
    colours = "new Set(new Uint32Array(map.getContext('2d').getImageData(0, 0, 1200, 330).data.buffer))"
    eventually(lambda: page.evaluate(f"{colours}.has(0xffffb36d)"))  # a vehicle
    click(page, "Pause after this step")
    expect(page.locator("#count")).to_have_text("1 of 2 trials done")
    expect(page.locator("#doing")).to_have_text("Paused.")
    expect(page.locator("#steps")).to_contain_text("waited")
    expect(page.locator("#figures")).to_contain_text(" ms")
    kinds = [(segment.trial.kind, segment.trial.participant) for segment in segments(recordings) if segment.trial]
    assert kinds == [("calibration", NAME), ("trial", NAME)] * 2

    click(page, "Close session")
    click(page, "Withdraw…")
    expect(page.locator("#findings")).to_contain_text(f"{NAME} has 2 trials")
    expect(page.locator("#delete")).to_be_disabled()
    page.get_by_label("type the pseudonym").fill(NAME)
    assert page.locator("b, img[src=x]").count() == 0
    click(page, "Delete recordings")
    expect(page.locator("#findings")).to_contain_text("Deleted")
    assert not any("Zoë".encode() in path.read_bytes() for path in recordings.rglob("*.*"))
    assert page.title() == "salbridge console"
    bridge.process.send_signal(signal.SIGINT)  # an open page does not hold it up
    assert bridge.process.wait(20) == 0
    assert "Traceback" not in bridge.log()
    assert all(url.startswith((bridge.console, "data:")) for url in asked)


class Rig(threading.Thread):
    """A simulator with one fault at a time."""

    fault, over = None, False

    def __init__(self, address):
        super().__init__(daemon=True)
        self.client = Client(address)

    def run(self):
        self.client.start_trial(time.perf_counter_ns(), "p1")
        for tick in itertools.takewhile(lambda _: not self.over, itertools.count()):
            now, wobble = time.perf_counter_ns(), tick % 7 / 100
            self.client.send_head(now, (0 if self.fault == "head is frozen" else wobble, 1.6, 0), AHEAD)
            gaze = {"finds no eyes": None, "Gaze is frozen": (0, 0, -1)}.get(self.fault, (wobble, 0, -1))
            if self.fault != "no eye tracker":
                self.client.send_gaze(now, gaze)
            if tick % 10 == 0 and self.fault != "Frames have stopped":
                self.client.send_frame(now, picture(), HERE, AHEAD, FOV)
            time.sleep(0.02)


def test_each_fault_sounds_the_alarm_within_three_seconds(page, serve):
    bridge = serve()
    page.goto(bridge.console)
    page.locator("h1").click()
    (rig := Rig(bridge.address)).start()
    try:
        expect(page.locator("#frame")).to_be_visible()
        time.sleep(2.5)
        for fault in ("finds no eyes", "no eye tracker", "Gaze is frozen", "head is frozen", "Frames have stopped"):
            expect(page.locator("#alarm")).to_be_hidden()
            eventually(lambda: page.evaluate("loudness()") == 0)
            rig.fault, since_s = fault, time.monotonic()
            eventually(lambda: page.evaluate("loudness()") > 0.4)
            assert 1.5 < time.monotonic() - since_s < 3
            expect(page.locator("#alarms li")).to_contain_text([fault])
            if fault == "Gaze is frozen":
                click(page, "Silence")
                eventually(lambda: page.evaluate("loudness()") == 0)
                expect(page.locator("#alarm")).to_be_visible()
            rig.fault = None
        expect(page.locator("#alarm")).to_be_hidden()
        bridge.kill()
        expect(page.locator("#alarm")).to_contain_text("The bridge does not answer")
        eventually(lambda: page.evaluate("loudness()") > 0.4)
        serve("--console-port", urlsplit(bridge.console).port, address=bridge.address)
        expect(page.locator("#alarm")).to_be_hidden()
    finally:
        rig.over = True
        rig.join()
        rig.client.close()


def test_a_client_s_names_are_only_text_on_both_pages(page, recordings):
    with console(recordings) as (server, operator), ExitStack() as clients:
        for name in ODD_NAMES:
            client = clients.enter_context(Stranger(server.address))
            client.hello(name, seat=name, source=name, scenarios=[name])
            client.send("trial_start", seq=1, time_ns=0, trial=name, participant=name, scenario=name)
            client.frame(2, picture(), camera=name)
            client.expect("ack", saved_seq=2)
        page.goto(operator.url)
        for name in ODD_NAMES:
            page.select_option("#seat", value=name)
            shown = f"{name}, trial {name}. The ring is the tracked gaze."
            eventually(lambda shown=shown: page.text_content("#caption") == shown)
            expect(page.locator("#frame")).to_be_visible()
        expect(page.locator("#alarms li")).to_have_count(len(ODD_NAMES))
        assert page.evaluate(INTACT)

        page.goto(operator.url + "recordings.html")
        expect(page.locator("#trials tr")).to_have_count(len(ODD_NAMES))
        assert page.locator("#trials bdi").all_text_contents() == list(ODD_NAMES[::-1])
        for button in page.locator("#trials button").all():
            with page.expect_response("**/moment?*") as answer:
                button.click()
            assert "picture" in answer.value.json()
        assert page.evaluate(INTACT)


@pytest.fixture
def url(recordings):
    with console(recordings) as (_, operator):
        yield operator.url


def test_another_page_can_neither_drive_nor_read_nor_frame_it(page, url, recordings):
    class Other(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f'<!doctype html><iframe src="{url}"></iframe>'.encode())

    attempt = """url => new Promise(resolve => {
      const socket = new WebSocket(url);
      socket.onopen = () => socket.send('{"do": "start", "participant": "p1", "consent": true}');
      socket.onmessage = ({data}) => data.includes('"done"') && resolve("driven");
      socket.onerror = () => resolve("refused");
    })"""
    read = "([url, mode]) => fetch(url, {mode}).then(answer => answer.status, () => 'refused')"
    socket_url = url.replace("http", "ws") + "socket"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert page.evaluate(attempt, socket_url) == "refused"
    assert [page.evaluate(read, [url + "trials", mode]) for mode in ("cors", "no-cors")] == ["refused"] * 2
    assert page.frames[1].locator("#start").count() == 0
    assert not (recordings / "sessions").exists()
    page.goto(url)
    assert (page.evaluate(attempt, socket_url), page.evaluate(read, [url + "trials", "cors"])) == ("driven", 200)


def test_it_listens_on_loopback_and_answers_only_under_its_own_name(url):
    own = urlsplit(url)
    listening = (each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN)
    assert [address.ip for address in listening if address.port == own.port] == ["127.0.0.1"]
    rebound = f"rebound.example:{own.port}"
    for path, headers, status in (
        ("/", {"Host": f"localhost:{own.port}"}, 200),
        ("/", {"Sec-Fetch-Site": "cross-site"}, 200),  # a link to it
        ("/views.py", {}, 404),
        ("/moment?key=x&at_s=no", {}, 400),
        *((path, {"Host": rebound, "Origin": f"http://{rebound}"}, 403) for path in ("/", "/trials", "/socket")),
        ("/trials", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/moment", {"Sec-Fetch-Site": "same-site"}, 403),
        ("/trials", {"Origin": "null"}, 403),
        ("/socket", {"Upgrade": "websocket"}, 403),
    ):
        with closing(http.client.HTTPConnection(own.netloc)) as link:
            link.request("GET", path, headers=headers)
            assert link.getresponse().status == status, (path, headers)


def test_recordings_are_browsed_by_time_frame_and_layer(browser, serve, model, street_recording, recordings):
    shutil.copytree(street_recording, recordings)
    bridge = serve("--model", model)
    with Client(bridge.address) as sim:
        sim.start_trial(0, NAME)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(bridge.console + "recordings.html")
        expect(page.locator("#trials tr")).to_have_count(4)
        expect(page.locator("#trials bdi").first).to_have_text(NAME)
        page.fill("#filter", "synthetic-1")
        page.get_by_text("Open", exact=True).click()
        expect(page.locator("#note")).to_contain_text("The frame at 0.00 s")
        page.locator("#time").fill("3.2")
        expect(page.locator("#note")).to_contain_text("The frame at 3.00 s")
        for key, shown in (("ArrowRight", "3.33"), ("ArrowRight", "3.67"), ("ArrowLeft", "3.33")):
            page.keyboard.press(key)
            expect(page.locator("#note")).to_contain_text(f"The frame at {shown} s")
        pictures = set()
        for layer in ("Classes", "Depth", "Instances", "Ground truth", "RGB", "Uncertainty", "Prediction"):
            page.get_by_role("button", name=layer, exact=True).click()
            expect(page.locator("[aria-pressed=true]")).to_have_text(layer)
            pictures.add(page.get_attribute("#frame", "src"))
        page.select_option("#risky", "true")
        expect(page.locator("#note")).to_contain_text(
            "Predicted for time pressure, risky, by a model of synthetic gaze"
        )
        assert len(pictures | {page.get_attribute("#frame", "src")}) == 8
        expect(page.locator("#synthetic")).to_be_visible()
        page.click("#play")
        expect(page.locator("#clock")).to_contain_text("4.")
