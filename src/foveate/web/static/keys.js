// The keys that work wherever the focus is, except in a field that is being typed in.

/** `actions` has `undo`, `redo`, and `press`, which is given a key and tells whether it acted. */
export function listenForKeys(actions) {
  document.onkeydown = (event) => {
    if (event.altKey || event.target.matches("[type=text]")) return;
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z") return;
      (event.shiftKey ? actions.redo : actions.undo)();
    } else if (!actions.press(key)) return;
    event.preventDefault();
  };
}
