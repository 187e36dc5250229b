// Elements and messages. Text goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

/** `kind` is "error" or "note". A message that is already up is not repeated. */
export function tell(text, kind = "error") {
  const list = byId("messages");
  if ([...list.querySelectorAll("p")].some((line) => line.textContent === text)) return;
  const message = fromTemplate("message");
  message.classList.add(kind);
  message.querySelector("p").textContent = text;
  message.querySelector("button").onclick = () => message.remove();
  list.append(message);
  return message;
}

/** For `catch`: shows an error, with the file's name if the server has not given it. */
export const complain = (name) => (error) => {
  if (error.name === "AbortError") return;
  const named = !name || error.status === 0 || error.message.startsWith(`${name}: `);
  return tell(named ? error.message : `${name}: ${error.message}`);
};

export function download(href) {
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}
