// The buttons that act on a whole page: its colours, and printing.
"use strict";

const byId = (id) => document.getElementById(id);

/** A mail client's preview may forbid storage. The choice then lasts until the page is left. */
function setTheme(chosen) {
  const { dataset } = document.documentElement;
  if (chosen) dataset.theme = chosen;
  try {
    if (chosen) localStorage.sixfoldTheme = chosen;
    else if (localStorage.sixfoldTheme) dataset.theme = localStorage.sixfoldTheme;
  } catch {}
}

setTheme();
byId("theme").onclick = () => {
  const { theme } = document.documentElement.dataset;
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  setTheme(isDark ? "light" : "dark");
};

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("main details:not([open]), .verdicts details:not([open])");
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
});

byId("print-cards")?.addEventListener("click", () => {
  document.body.classList.add("cards-only");
  addEventListener("afterprint", () => document.body.classList.remove("cards-only"), { once: true });
  print();
});
