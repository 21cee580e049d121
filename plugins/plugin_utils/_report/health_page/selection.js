// The address names the host that is shown, so links, bookmarks and the back button all work.

const panel = document.getElementById("page-host");
const side = panel.parentElement;
const nodeByName = new Map(nodes.map((node) => [hostOf(node).name, node]));
let selected;
let listScroll = 0;

function showSelected() {
  const previous = selected;
  selected = nodeByName.get(nameInAddress());
  if (!previous) listScroll = side.scrollTop;
  previous?.removeAttribute("aria-current");
  panel.hidden = !selected;
  if (!selected) {
    side.scrollTop = listScroll;
    previous?.focus({ preventScroll: true });
    return;
  }
  selected.setAttribute("aria-current", "true");
  panel.replaceChildren(...hostPanel(hostOf(selected), closePanel));
  side.scrollTop = panel.scrollTop = 0;
  selected.scrollIntoView({ block: "nearest" });
  panel.focus({ preventScroll: true });
}

function closePanel() {
  // Setting an empty hash would scroll to the top.
  history.pushState(null, "", location.href.split("#")[0]);
  showSelected();
}

/** Up and down go through a rack and on to the next; left and right keep the height. */
function neighbour(node, key) {
  const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[key];
  if (!step) return undefined;
  const rack = node.closest(".rack");
  if (key === "ArrowUp" || key === "ArrowDown" || rack.classList.contains("spread")) {
    const visible = nodes.filter((other) => !other.closest(".rack").hidden);
    return visible[visible.indexOf(node) + step];
  }
  const visible = racks.filter((other) => !other.hidden);
  const next = [...(visible[visible.indexOf(rack) + step]?.querySelectorAll(".node") ?? [])];
  return next[[...rack.querySelectorAll(".node")].indexOf(node)] ?? next.at(-1);
}

map.addEventListener("keydown", (event) => {
  const isPlain = !(event.altKey || event.ctrlKey || event.metaKey);
  const next = isPlain && event.target.matches(".node") && neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter") (nodeByName.get(search.value.trim()) ?? nodes.find(isLit))?.click();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && selected) closePanel();
});
window.addEventListener("hashchange", showSelected);
showSelected();
