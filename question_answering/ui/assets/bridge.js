// What only the browser can do: keep a visitor's key and choices, copy an answer, and scroll.
const KEY = "question-answering.key";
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

export default function ({ data, setStateValue, setTriggerValue }) {
  const page = (window.questionAnswering ??= {});
  document.documentElement.lang = data.language;

  if (data.key && !data.settled && page.offered !== data.key) {
    page.offered = data.key;
    if (!read(KEY)) write(KEY, data.key);
    setStateValue("stored", { offered: data.key, key: read(KEY), choices: read(CHOICES) });
  } else if (data.settled) {
    if (page.key !== data.key) write(KEY, (page.key = data.key));
    if (page.choices !== data.choices) write(CHOICES, (page.choices = data.choices));
  }

  if (page.lastTurn !== data.lastTurn) {
    page.lastTurn = data.lastTurn;
    const scroller = document.querySelector("[data-testid=stAppScrollToBottomContainer]");
    if (data.lastTurn) requestAnimationFrame(() => scroller?.scrollTo(0, scroller.scrollHeight));
  }

  page.listeners?.abort();
  const { signal } = (page.listeners = new AbortController());
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-action]");
    if (button?.dataset.action === "copy") copy(button);
    if (button?.dataset.action === "retry") setTriggerValue("retry", Number(button.dataset.value));
  }, { signal });
  // "Forget me" in another tab must not leave the chat on show in this one.
  addEventListener("storage", ({ key, newValue }) => {
    if (key === KEY && data.settled && newValue !== data.key) location.reload();
  }, { signal });
}
