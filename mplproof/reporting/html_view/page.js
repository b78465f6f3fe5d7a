"use strict";
const badges = [...document.querySelectorAll("button.badge")];
const panel = document.getElementById("details");
let selectedBadge = null;

function selectLink(index) {
  for (const element of document.querySelectorAll(".selected")) element.classList.remove("selected");
  for (const element of document.querySelectorAll(`[data-link="${index}"]`)) element.classList.add("selected");
  selectedBadge = document.getElementById(`link-${index}`);
  panel.replaceChildren(document.getElementById(`details-${index}`).content.cloneNode(true));
}

function revealLink(badge) {
  selectLink(badge.dataset.link);
  badge.focus({ preventScroll: true });
  badge.scrollIntoView({ block: "center" });
}

function moveSelection(step, selector) {
  const ordered = step > 0 ? badges : badges.toReversed();
  const start = ordered.indexOf(selectedBadge) + 1;
  const next = [...ordered.slice(start), ...ordered.slice(0, start)].find((badge) => badge.matches(selector));
  if (next) revealLink(next);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-link]");
  const anchor = event.target.closest('a[href^="#link-"]');
  if (link) selectLink(link.dataset.link);
  if (anchor) {
    event.preventDefault();
    revealLink(document.querySelector(anchor.getAttribute("href")));
  }
});

document.addEventListener("keydown", (event) => {
  const findings = ".finding, .warning";
  const move = { n: [1, findings], p: [-1, findings], j: [1, "*"], k: [-1, "*"] }[event.key];
  if (move && !event.ctrlKey && !event.metaKey && !event.altKey) moveSelection(...move);
});
