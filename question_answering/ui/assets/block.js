// Older turns, already escaped by the server. `st.html` would sanitise them again, ten times slower.
export default function ({ data, parentElement }) {
  const block = parentElement.querySelector(".qa-block");
  if (block.drawn !== data.html) block.innerHTML = block.drawn = data.html;
}
