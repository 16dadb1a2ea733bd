// What only the browser can do: copy, scroll, hold a passage open, and guard the question box.
const byTestId = (id) => `[data-testid=${id}]`;
const find = (id) => document.querySelector(byTestId(id));
const fileNames = (chips) => chips.map((chip) => chip.querySelector(byTestId("stFileChipName")).title).join(", ");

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

// A running turn is redrawn several times a second, so its passage is shown from a copy outside it.
function openPassage(button, send) {
  const passage = document.getElementById(button.getAttribute("popovertarget"))?.cloneNode(true);
  if (!passage) return;
  if (passage.dataset.cited) return send("cited", passage.dataset.cited); // the app shows the file's own page
  document.getElementById("qa-opened")?.parentElement.remove();
  passage.id = "qa-opened";
  passage.querySelector("[popovertarget]").setAttribute("popovertarget", passage.id);
  const holder = Object.assign(document.createElement("div"), { className: "qa" });
  holder.append(passage);
  find("stApp").append(holder);
  passage.addEventListener("toggle", ({ newState }) => newState === "closed" && holder.remove());
  passage.showPopover({ source: button });
}

function answerButtons(page, send, signal) {
  const CITATION = "button:is(.qa-cite, .qa-card)";
  addEventListener("pointerdown", ({ target }) => (page.pressed = target.closest(CITATION)), { signal });
  addEventListener("pointerup", () => { // a button that was redrawn under the finger gets no click
    if (page.pressed?.isConnected === false) setTimeout(openPassage, 0, page.pressed, send);
  }, { signal });
  addEventListener("click", (event) => {
    const { target } = event;
    if (event.detail > 1 && target.closest("[data-action], .st-key-examples")) return event.stopPropagation();
    if (target.closest(CITATION)) {
      event.preventDefault();
      return openPassage(target.closest(CITATION), send);
    }
    const button = target.closest("button[data-action]");
    const { action, value } = button?.dataset ?? {};
    if (action === "copy") copy(button);
    if (action === "retry") send(action, Number(value));
    if (action === "search") send(action, value);
    // On a phone the sidebar covers the conversation that was chosen in it.
    if (matchMedia("(max-width: 768px)").matches && target.closest(":is([class*=st-key-open-], .st-key-new) button")) {
      find("stSidebarCollapseButton")?.querySelector("button").click();
    }
  }, { signal, capture: true });
}

// Streamlit would send the question without a file that it has refused or lost, and say nothing.
function guardTheBox(page, session, send, signal) {
  const chips = (which = "") => [...(find("stChatInput")?.querySelectorAll(byTestId("stFileChip") + which) ?? [])];
  const guard = (event) => {
    const sending = event.type === "click"
      ? event.target.closest(byTestId("stChatInputSubmitButton"))
      : event.key === "Enter" && !event.shiftKey && event.target === find("stChatInputTextArea");
    const refused = sending ? chips("[aria-invalid]") : [];
    if (!refused.length) return;
    event.preventDefault();
    event.stopPropagation();
    send("refused", fileNames(refused));
  };
  for (const name of ["click", "keydown"]) addEventListener(name, guard, { signal, capture: true });

  const lost = page.session && page.session !== session ? chips() : [];
  page.session = session;
  if (lost.length) send("lost", fileNames(lost));
  for (const chip of lost) chip.querySelector(`${byTestId("stFileChipDeleteBtn")} button`).click();
}

// After a restart, the passcode takes the place of a box that may hold half a question.
function restoreDraft(page) {
  const [old, box] = [page.box, find("stChatInputTextArea")];
  if (!(old && box) || old === box) return;
  page.box = null;
  Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(box, box.value || old.value);
  box.dispatchEvent(new Event("input", { bubbles: true })); // React hears of it no other way
}

// Streamlit's sanitiser drops the address of a table's download, so it is put back before it is used.
function restoreDownloads(signal) {
  for (const name of ["pointerover", "focusin"]) {
    addEventListener(name, ({ target }) => {
      if (target.matches?.("a[data-href]")) target.href = target.dataset.href;
    }, { signal });
  }
}

// A cited page opens at its passage.
function showMarks(signal) {
  document.addEventListener("load", ({ target }) => {
    const sheet = target.closest?.(".qa-sheet");
    const marks = [...(sheet?.querySelectorAll("mark") ?? [])];
    if (!marks.length) return;
    sheet.scrollTo(Math.min(...marks.map((mark) => mark.offsetLeft)) - 16, marks[0].offsetTop - sheet.clientHeight / 3);
  }, { signal, capture: true });
}

export default function ({ data, setTriggerValue }) {
  const page = (window.questionAnswering ??= {});
  document.documentElement.lang = data.language;
  if (data.key) page.keep?.(data.key, data.choices);

  page.listeners?.abort();
  const { signal } = (page.listeners = new AbortController());
  followTheEnd(page, data.lastTurn, signal);
  answerButtons(page, setTriggerValue, signal);
  guardTheBox(page, data.session, setTriggerValue, signal);
  restoreDraft(page);
  showMarks(signal);
  restoreDownloads(signal);
}
