// The user's pictures: adding, choosing and removing them.

import { server } from "./api.js";
import { Picture } from "./picture.js";

export class Album {
  pictures = []; // with those that are not ready yet
  current = null;
  backdrop = null; // the picture that compose puts the subject on
  refusals = []; // why files of the last addition were left out
  removals = []; // each is a list of pictures, with the places that they had
  #arriving = Promise.resolve();

  constructor(onchange) {
    this.onchange = onchange;
  }

  get arrivals() {
    return this.all.filter((picture) => !picture.isReady);
  }

  get all() {
    return this.backdrop ? [...this.pictures, this.backdrop] : this.pictures;
  }

  /** The pictures, once none is still on its way. */
  async settled() {
    while (this.arrivals.length) await this.#arriving;
    return [...this.pictures];
  }

  add(files) {
    if (!files.length) return;
    Object.assign(this, { refusals: [], removals: [] });
    const { pictures: most, stored_bytes } = server.choices.bounds;
    const added = [];
    let bytes = this.all.reduce((sum, picture) => sum + picture.file.size, 0);
    for (const [index, file] of files.entries()) {
      if (!this.#fits(file)) continue;
      if (this.all.length + added.length >= most || (bytes += file.size) > stored_bytes) {
        const others = index + 1 < files.length ? ` and ${files.length - index - 1} more` : "";
        this.refusals.push(
          `${file.name}${others}: the page is full; use the command for whole folders`,
        );
        break;
      }
      added.push(new Picture(file));
    }
    this.pictures.push(...added);
    this.#open(added);
  }

  setBackdrop(file) {
    this.refusals = [];
    if (this.#fits(file)) {
      this.backdrop?.close();
      this.backdrop = new Picture(file);
    }
    this.#open(this.arrivals.filter((picture) => picture === this.backdrop));
  }

  choose(picture) {
    this.current = picture;
    this.onchange();
  }

  remove(pictures) {
    const removal = pictures.map((picture) => [this.pictures.indexOf(picture), picture]);
    this.removals.push(removal);
    for (const picture of pictures) this.#drop(picture);
    if (pictures.includes(this.current)) {
      const ready = (picture) => picture.isReady;
      const later = this.pictures.slice(removal[0][0]);
      this.current = later.find(ready) ?? this.pictures.findLast(ready) ?? null;
    }
    this.onchange();
  }

  undoRemoval() {
    const removal = this.removals.pop();
    for (const [index, picture] of removal) this.pictures.splice(index, 0, picture);
    this.#open(removal.map(([, picture]) => picture));
  }

  /** All but the files, which are stored by their pictures' keys. */
  get snapshot() {
    const entry = ({ key, name, edits }) => ({ key, name, edits });
    return {
      pictures: this.pictures.map(entry),
      backdrop: this.backdrop && entry(this.backdrop),
      current: this.current?.key,
    };
  }

  restore({ pictures, backdrop, current }, files) {
    const revived = ({ key, name, edits }) => {
      if (files.has(key)) return [new Picture(files.get(key), key, edits)];
      this.refusals.push(`${name}: the browser did not keep it; add it again`);
      return [];
    };
    this.pictures = pictures.flatMap(revived);
    [this.backdrop = null] = backdrop ? revived(backdrop) : [];
    const rank = (picture) => (picture === this.backdrop ? 0 : picture.key === current ? 1 : 2);
    this.#open(this.all.toSorted((a, b) => rank(a) - rank(b)));
  }

  #fits(file) {
    const limit = server.choices.bounds.upload_bytes;
    if (file.size <= limit) return true;
    const reason = `is past the page's limit of ${limit / 2 ** 20} MiB; use the command`;
    this.refusals.push(`${file.name}: ${reason}`);
    return false;
  }

  /** One at a time. The first that opens is chosen, and those that do not are left out. */
  #open(pictures) {
    this.#arriving = this.#arriving.then(async () => {
      let wanted = true;
      for (const picture of pictures) {
        if (!this.all.includes(picture)) continue;
        await picture.open(wanted).catch((error) => {
          this.refusals.push(picture.blame(error));
          this.#drop(picture);
        });
        if (!this.all.includes(picture)) this.#drop(picture);
        else if (picture !== this.backdrop && (wanted || !this.current)) {
          [this.current, wanted] = [picture, false];
        }
        this.onchange();
      }
    });
    this.onchange();
  }

  #drop(picture) {
    this.pictures = this.pictures.filter((other) => other !== picture);
    if (picture === this.backdrop) this.backdrop = null;
    picture.isReady = false;
    picture.close();
  }
}
