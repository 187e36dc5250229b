// Keeping a tab's work across a reload: its files in IndexedDB, and the rest in sessionStorage.
//
// A file's key begins with the time at which it was added. Nothing says when a tab has been closed
// for good, so any page deletes other tabs' old files, and a tab that is still open puts its own back.

const NAME = "foveate";
const LIFETIME = 7 * 24 * 3600 * 1000; // milliseconds

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

export class Storage {
  #files = new Map();
  #own = new Set(); // the keys that this tab has stored
  #writes = 0;
  #failed = { snapshot: false, files: false };
  #database = null;

  /** `onchange` hears when `hasFailed` may have changed. */
  constructor(onchange) {
    this.onchange = onchange;
    addEventListener("focus", () => this.#files.size && this.#write());
  }

  get hasFailed() {
    return this.#failed.snapshot || this.#failed.files;
  }

  /** Whether a reload would bring everything back. */
  get isComplete() {
    return !this.#writes && !this.hasFailed;
  }

  /** The last snapshot, if there is one, and those of its files that are still there. */
  async load() {
    let snapshot = null;
    try {
      const stored = JSON.parse(sessionStorage.getItem(NAME));
      snapshot = stored?.snapshot;
      const store = await this.#store("readonly");
      const read = async (key) => [key, await result(store.get(key))];
      const entries = await Promise.all((stored?.keys ?? []).map(read));
      this.#files = new Map(entries.filter(([, file]) => file));
      this.#write();
    } catch {
      // The browser allows no storage. `keep` finds that out too, once there is work to lose.
    }
    return { snapshot, files: this.#files };
  }

  /** `files` is a map from keys. */
  keep(snapshot, files) {
    const keys = [...files.keys()];
    const changed = files.size !== this.#files.size || keys.some((key) => !this.#files.has(key));
    this.#files = files;
    if (changed) this.#write();
    try {
      sessionStorage.setItem(NAME, JSON.stringify({ snapshot, keys }));
      this.#failed.snapshot = false;
    } catch {
      this.#failed.snapshot = true;
    }
  }

  async #write() {
    this.#writes++;
    const before = this.#failed.files;
    try {
      const store = await this.#store("readwrite");
      const stored = new Set(await result(store.getAllKeys()));
      for (const key of stored) {
        const isSpent = this.#own.has(key) || parseInt(key) < Date.now() - LIFETIME;
        if (isSpent && !this.#files.has(key)) store.delete(key);
      }
      for (const [key, file] of this.#files) {
        this.#own.add(key);
        if (!stored.has(key)) store.put(file, key);
      }
      await result(store.transaction);
      this.#failed.files = false;
    } catch {
      this.#failed.files = true;
    }
    this.#writes--;
    if (this.#failed.files !== before) this.onchange();
  }

  async #store(mode) {
    if (!this.#database) {
      const opening = indexedDB.open(NAME);
      opening.onupgradeneeded = () => opening.result.createObjectStore("files");
      this.#database = result(opening);
    }
    return (await this.#database).transaction("files", mode).objectStore("files");
  }
}
