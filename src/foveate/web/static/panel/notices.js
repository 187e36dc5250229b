// Messages. Each is worked out afresh from its cause, so none can outlive it.

import { byId, element, fromTemplate } from "../dom.js";

const shown = new Map(); // elements, by what they say

/**
 * Show these notices and no others. Each has a `kind` (error, note or good) and a `text`, and may
 * have lines of `details`, an `action` as [label, function], and a function to `dismiss` it.
 */
export function showNotices(notices) {
  const told = notices.flatMap((notice) => notice.details ?? []);
  const wanted = new Map(
    notices
      .filter(({ text, action }) => action || !told.includes(text))
      .map((notice) => [JSON.stringify(notice), notice]),
  );
  for (const [key, item] of shown) {
    if (wanted.has(key)) continue;
    item.remove();
    shown.delete(key);
  }
  const list = byId("messages");
  for (const [index, [key, notice]] of [...wanted].entries()) {
    if (!shown.has(key)) shown.set(key, itemFor(notice));
    const [item, there] = [shown.get(key), list.children[index] ?? null];
    if (item !== there) list.insertBefore(item, there);
  }
}

function itemFor({ kind, text, details = [], action, dismiss }) {
  const item = fromTemplate("message");
  const [words, button, close] = item.children;
  item.classList.add(kind);
  words.append(...[text, ...details].map((textContent) => element("p", { textContent })));
  if (action) [button.textContent, button.onclick] = action;
  else button.remove();
  if (dismiss) close.onclick = dismiss;
  else close.remove();
  return item;
}
