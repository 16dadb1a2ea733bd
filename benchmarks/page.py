"""How quick the page is, in real Chromium: `python -m benchmarks.page`.

The model is scripted and Wikipedia is on loopback, so the figures are the page's own. Each time runs
from the key press or click to the first frame that shows its result, on the browser's clock.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import expect

from question_answering.history.records import LOCAL_OWNER
from question_answering.history.store import Store
from question_answering.settings import Settings
from tests.page.browser import SCRIPTED_APP, Tab, chromium, free_port, serving_page
from tests.page.script import hold
from tests.service.helpers import citation, result, say
from tests.services import Services, serving

SAVED, LONG, SHORT = 1000, 200, 10
SENTENCE = "The river rises in the Black Forest and flows through ten countries to the Black Sea"
STOPWATCH = """shown => {
  const done = new Function(`return ${shown}`);
  window.lap = new Promise(resolve => {
    const start = ({ timeStamp }) => {
      listeners.abort();
      const look = () => done() ? setTimeout(() => resolve(performance.now() - timeStamp)) : requestAnimationFrame(look);
      requestAnimationFrame(look);
    };
    const listeners = new AbortController();
    for (const name of ["keydown", "click"]) addEventListener(name, start, { capture: true, signal: listeners.signal });
  });
}"""


def fill_history(folder: Path) -> None:
    store = Store(Settings(data_dir=folder))
    sources = [citation(n=n, quote=f"{SENTENCE}.") for n in (1, 2, 3)]
    answer = result(" ".join(f"{SENTENCE} [{n}]." for n in (1, 2, 3)), sources=sources)
    for number in range(SAVED - 2):
        say(store, LOCAL_OWNER, f"Saved question {number}", answer=answer)
    for turns in (SHORT, LONG):
        conversation_id = None
        for number in range(turns):
            conversation_id = say(store, LOCAL_OWNER, f"Turn {number} of {turns}.", conversation_id, answer)
    store.close()


def seconds(tab: Tab, act: Callable[[], object], shown: str) -> float:
    tab.page.wait_for_timeout(500)
    tab.page.evaluate(STOPWATCH, shown)
    act()
    return tab.page.evaluate("window.lap") / 1000


def open_conversation(tab: Tab, turns: int) -> float:
    tab.button("New conversation").click()
    expect(tab.turns).to_have_count(0)
    link = tab.button(f"Turn 0 of {turns}.")
    taken = seconds(tab, link.click, f"document.querySelectorAll('.qa-turn').length >= {turns}")
    expect(tab.turns.last).to_be_in_viewport()
    return taken


def redraw(tab: Tab) -> float:
    """A toggle reruns the whole page, and changes the line under the question box."""
    line = "document.querySelector('.qa-privacy').textContent"
    before = tab.page.evaluate(line)
    return seconds(tab, lambda: tab.choose("Web search"), f"{line} != {before!r}")


def first_step(tab: Tab, services: Services, number: int) -> float:
    released, before = hold(services, "wikipedia"), tab.turns.count()
    tab.box.fill(f"Who built the Alder lighthouse in {1800 + number}?")
    shown = "document.querySelector('[class*=st-key-live-] :is(.qa-now, .qa-step)')"
    taken = seconds(tab, lambda: tab.box.press("Enter"), shown)
    released.set()
    expect(tab.turns).to_have_count(before + 1)
    return taken


def cores_while_waiting(tab: Tab, services: Services, server: psutil.Process) -> tuple[float, float]:
    """The share of one core that the server and the browser use while a step is under way."""
    released = hold(services, "wikipedia")
    tab.send("Who built the Birch lighthouse?")
    expect(tab.live.locator(".qa-step").first).to_be_visible()
    groups = (
        [server],
        [child for child in psutil.Process().children(recursive=True) if "chrom" in child.name()],
    )

    def used() -> list[float]:
        return [sum(sum(process.cpu_times()[:2]) for process in group) for group in groups]

    time.sleep(1)
    before = used()
    time.sleep(5)
    after = used()
    assert tab.live.count(), "the step ended before it was measured"
    released.set()
    return (after[0] - before[0]) / 5, (after[1] - before[1]) / 5


def report(name: str, times: list[float]) -> None:
    print(f"{name:<44} median {median(times):.2f} s, worst {max(times):.2f} s of {len(times)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = range(parser.parse_args().repeats)
    with tempfile.TemporaryDirectory() as folder, serving() as services, chromium() as browser:
        fill_history(Path(folder))
        environment = services.environment() | {
            "QA_DATA_DIR": folder,
            "QA_PERSONAL": "1",
            "QA_MODEL": "scripted",
            "QA_ENCODERS": "false",
        }
        context = browser.new_context(viewport={"width": 1280, "height": 900})

        def draw(url: str, started: float) -> tuple[Tab, float]:
            tab = Tab(context, url)
            tab.box.wait_for()
            return tab, time.monotonic() - started

        starts = []
        for _ in repeats:
            started, port = time.monotonic(), free_port()
            # The real command, since the scripted app imports LangChain first. It finds no such model.
            command = [sys.executable, "-m", "question_answering", "--no-browser", "--port", str(port)]
            with serving_page(environment, command=command, port=port) as app:
                tab, taken = draw(app.link, started)
                starts.append(taken)
                tab.page.close()
        report("Command to first draw", starts)

        with serving_page(environment, SCRIPTED_APP) as app:
            tab, _ = draw(app.link, started)
            tab.page.wait_for_function("localStorage['question-answering.own-key']")
            loads = []
            for _ in repeats:
                tab.page.close()
                tab, taken = draw(app.url, time.monotonic())
                loads.append(taken)
            report("New tab to first draw", loads)
            tab.page.wait_for_timeout(3000)
            for turns in (SHORT, LONG):
                report(f"Open {turns} turns among {SAVED}", [open_conversation(tab, turns) for _ in repeats])
                report(f"Redraw {turns} turns", [redraw(tab) for _ in repeats])
                steps = [first_step(tab, services, turns + number) for number in repeats]
                report(f"Enter to first step, after {turns} turns", steps)
            server, chrome = cores_while_waiting(tab, services, psutil.Process(app.pid))
            print(f"During a step: server {server:.0%} of a core, Chromium without a GPU {chrome:.0%}")


if __name__ == "__main__":
    main()
