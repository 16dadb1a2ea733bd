// What only the browser can do: keep the key and a visitor's choices, copy an answer, and scroll.
const CHOICES = "question-answering.choices";

// Where storage is blocked, the visitor simply lasts as long as the tab.
const read = (name) => { try { return localStorage.getItem(name); } catch { return null; } };
const write = (name, value) => { try { localStorage.setItem(name, value); } catch {} };

async function copy(button) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(button.dataset.value);
  } else { // a page served over plain HTTP has no clipboard API
    const box = Object.assign(document.createElement("textarea"), { value: button.dataset.value });
    button.after(box);
    box.select();
    document.execCommand("copy");
    box.remove();
  }
  const icon = button.firstElementChild.dataset;
  icon.icon = "check";
  setTimeout(() => (icon.icon = "content_copy"), 1500);
}

// Keep the newest turn in view as it grows, until the reader scrolls up or unfolds something.
function followTheEnd(page, lastTurn, signal) {
  const content = document.querySelector("[data-testid=stMainBlockContainer]");
  const scroller = document.getElementById("stMain");
  const atEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
  if (page.lastTurn !== lastTurn) Object.assign(page, { lastTurn, following: true });

  const observer = new ResizeObserver(() => {
    if (page.following) scroller.scrollTop = lastTurn ? scroller.scrollHeight : 0;
  });
  observer.observe(content);
  observer.observe(scroller.querySelector("[data-testid=stBottom]") ?? scroller);
  signal.addEventListener("abort", () => observer.disconnect());
  for (const name of ["wheel", "touchmove", "pointerdown", "keydown"]) {
    scroller.addEventListener(name, ({ target, deltaY }) => {
      if (!target.closest("[data-testid=stBottom]")) page.following = deltaY > 0 && atEnd();
    }, { signal, passive: true });
  }
  scroller.addEventListener("scrollend", () => (page.following ||= Boolean(lastTurn) && atEnd()), { signal });
}

export default function ({ data, setStateValue, setTriggerValue }) {
  const page = (window.questionAnswering ??= {});
  document.documentElement.lang = data.language;

  if (!data.settled && page.offered !== data.key) {
    page.offered = data.key;
    if (!read(data.keyName)) write(data.keyName, data.key);
    setStateValue("stored", { offered: data.key, key: read(data.keyName), choices: read(CHOICES) });
  } else if (data.settled) {
    if (page.key !== data.key) write(data.keyName, (page.key = data.key));
    if (page.choices !== data.choices) write(CHOICES, (page.choices = data.choices));
  }

  page.listeners?.abort();
  const { signal } = (page.listeners = new AbortController());
  followTheEnd(page, data.lastTurn, signal);
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-action]");
    if (button?.dataset.action === "copy") copy(button);
    if (button?.dataset.action === "retry") setTriggerValue("retry", Number(button.dataset.value));
  }, { signal });
  // "Forget me" in another tab must not leave the chat on show in this one.
  addEventListener("storage", ({ key, newValue }) => {
    if (key === data.keyName && data.settled && newValue !== data.key) location.reload();
  }, { signal });
}
