// Narrowing the lists by search or kind. The address may name one host, as the other pages' links do.

const search = document.getElementById("page-search");
const filters = [...document.querySelectorAll("[data-filter]")];
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
const lists = [...document.querySelectorAll(".card:has(.found)")].map((card) => ({
  found: card.querySelector(".found"),
  rows: [...card.querySelectorAll("[data-kind]")].map((row) => ({ row, text: row.textContent.toLowerCase() })),
}));
let onlyHost = "";

function narrowLists() {
  const words = search.value.trim().toLowerCase();
  const kinds = filters.filter(isPressed).map((button) => button.dataset.filter);
  document.querySelector("main").classList.toggle("narrowed", words !== "" || kinds.length > 0);
  for (const { found, rows } of lists) {
    for (const { row, text } of rows) {
      const isOfKind = kinds.length === 0 || row.dataset.kind === "" || kinds.includes(row.dataset.kind);
      row.hidden = !(isOfKind && (onlyHost ? row.dataset.host === onlyHost : text.includes(words)));
    }
    const shown = rows.filter(({ row }) => !row.hidden).length;
    found.textContent = shown < rows.length ? `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")}.` : "";
  }
}

function followAddress() {
  search.value = onlyHost = nameInAddress();
  narrowLists();
}

for (const button of filters) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", String(!isPressed(button)));
    narrowLists();
  });
}
search.addEventListener("input", () => {
  onlyHost = "";
  narrowLists();
});
window.addEventListener("hashchange", followAddress);
followAddress();
