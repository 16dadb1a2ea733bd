// Keeps the key and a visitor's choices in the browser, and tells them to each new session of the app.
const CHOICES = "question-answering.choices";

// Where storage is blocked, the visitor simply lasts as long as the tab.
const read = (name) => { try { return localStorage.getItem(name); } catch { return null; } };
const write = (name, value) => { try { localStorage.setItem(name, value); } catch {} };

// Only what this tab changed, so that another tab's choices stand.
function saveChanges(before, now) {
  const changes = Object.entries(now).filter(([name, pair]) => JSON.stringify(pair) !== JSON.stringify(before[name]));
  if (!changes.length) return;
  let saved;
  try { saved = JSON.parse(read(CHOICES)); } catch {}
  write(CHOICES, JSON.stringify({ ...saved, ...Object.fromEntries(changes) }));
}

export default function ({ data, setStateValue }) {
  const page = (window.questionAnswering ??= {});
  const report = () => {
    page.key = read(data.keyName) ?? page.key ?? data.key;
    write(data.keyName, page.key);
    setStateValue("stored", { key: page.key, choices: read(CHOICES), at: Date.now() });
  };
  // bridge.js calls this once the page is drawn.
  page.keep = (key, choices) => {
    if (key !== page.key) {
      write(data.keyName, (page.key = key));
      if (choices) write(CHOICES, "{}");
      report();
    } else if (choices && page.choices) saveChanges(page.choices, choices);
    page.choices = choices;
  };
  if (!page.key) report();

  page.keeper?.abort();
  const { signal } = (page.keeper = new AbortController());
  // A restarted app knows neither this tab nor its buttons until it has drawn them again.
  const app = document.querySelector("[data-testid=stApp]");
  const observer = new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED") report();
    else page.box = document.querySelector("[data-testid=stChatInputTextArea]") ?? page.box;
  });
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
  signal.addEventListener("abort", () => observer.disconnect());
  // "Forget me" in another tab must not leave the chat on show in this one.
  addEventListener("storage", ({ key, newValue }) => {
    if (key === data.keyName && newValue !== page.key) location.reload();
  }, { signal });
}
