// Keeps an open page current without a reload, and says so when it cannot.
"use strict";

const EVERY = 30_000;
const PATIENCE = 20_000;

async function fetchPage() {
  // Not location.href: a kiosk's URL may hold the password, and fetch refuses such a URL.
  const address = location.origin + location.pathname + location.search;
  const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE) });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!fresh.body.dataset.version) throw new Error(`not the bot's page: ${reply.status}`);
  return fresh;
}

// Makes `old` look like `fresh`, and keeps every element that both have. So the focus, open
// excerpts, what is typed and what is scrolled stay as they are.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = fresh.data);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = new Map();
  for (const node of old.childNodes) spare.set(key(node), [...(spare.get(key(node)) ?? []), node]);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  pairs.forEach(([kept, node], position) => {
    if (kept) patch(kept, node);
    const there = old.childNodes[position] ?? null;
    if (there !== (kept ?? node)) old.insertBefore(kept ?? node, there);
  });
}

// What the reader is looking at stays where it is on the screen, though rows come and go above it.
function show(fresh) {
  const page = document.getElementById("page");
  const focused = document.activeElement;
  const top = (element) => element.getBoundingClientRect().top;
  const inView = [...page.querySelectorAll("[id]")]
    .filter((element) => scrollY > 0 && top(element) > 0 && top(element) < innerHeight)
    .map((element) => [element, top(element)]);
  patch(page, fresh.getElementById("page"));
  document.title = fresh.title;
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
  const moves = inView.filter(([element]) => element.isConnected).map(([element, was]) => top(element) - was);
  // The median, since one of the rows may have left for another place in the list.
  if (moves.length) scrollBy(0, moves.sort((a, b) => a - b)[moves.length >> 1]);
}

async function refresh() {
  if (document.hidden) return;
  const offline = document.getElementById("offline");
  try {
    const fresh = await fetchPage();
    if (fresh.body.dataset.version !== document.body.dataset.version) return location.reload();
    show(fresh);
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

setInterval(refresh, EVERY);
document.addEventListener("visibilitychange", refresh);
