// The user's pictures: dropping, pasting and picking them, and choosing among them.

import { Picture } from "./api.js";
import { byId, complain, fromTemplate, tell } from "./dom.js";

export class Tray {
  pictures = [];
  current = null;
  arriving = Promise.resolve();

  /** `bounds` are the server's. `onchange` hears whenever the pictures or the choice change. */
  constructor(bounds, onchange) {
    Object.assign(this, { bounds, onchange });
    const picker = byId("picker");
    for (const button of document.querySelectorAll("[data-pick]"))
      button.onclick = () => picker.click();
    picker.onchange = () => {
      this.add([...picker.files]);
      picker.value = "";
    };
    document.onpaste = (event) => this.add([...event.clipboardData.files]);
    document.ondragover = (event) => {
      event.preventDefault();
      document.body.classList.add("dropping");
    };
    document.ondragleave = () => document.body.classList.remove("dropping");
    document.ondrop = (event) => {
      event.preventDefault();
      document.body.classList.remove("dropping");
      this.add([...event.dataTransfer.files]);
    };
    addEventListener("pagehide", () => this.pictures.forEach((picture) => picture.forget()));
  }

  add(files) {
    this.arriving = this.arriving.then(async () => {
      let first = true;
      for (const [index, file] of files.entries()) {
        const bytes = this.pictures.reduce((sum, picture) => sum + picture.file.size, file.size);
        if (file.size > this.bounds.upload_bytes) {
          const limit = this.bounds.upload_bytes / 2 ** 20;
          tell(`${file.name}: is past the page's limit of ${limit} MiB; use the command`);
        } else if (
          this.pictures.length >= this.bounds.pictures ||
          bytes > this.bounds.stored_bytes
        ) {
          const others = index + 1 < files.length ? ` and ${files.length - index - 1} more` : "";
          tell(`${file.name}${others}: the page is full; use the command for whole folders`);
          break;
        } else if (
          await this.#take(new Picture(file), first).catch((e) => void complain(file.name)(e))
        ) {
          first = false;
        }
      }
    });
  }

  /** With those that are still on their way. */
  async all() {
    await this.arriving;
    return [...this.pictures];
  }

  async #take(picture, chosen) {
    await picture.upload();
    const item = (picture.item = fromTemplate("thumbnail"));
    const [choose, remove] = item.querySelectorAll("button");
    choose.title = choose.ariaLabel = picture.name;
    remove.ariaLabel = `Remove ${picture.name}`;
    choose.onclick = () => this.#choose(picture);
    remove.onclick = () => this.remove(picture);
    this.pictures.push(picture);
    byId("thumbnails").append(item);
    this.#choose(chosen ? picture : (this.current ?? picture));
    if (this.pictures.length > 1) for (const each of this.pictures) await this.#illustrate(each);
    return true;
  }

  async #illustrate(picture) {
    if (picture.illustrated) return;
    picture.illustrated = true;
    try {
      const image = picture.item.querySelector("img");
      image.src = URL.createObjectURL(await (await picture.call("GET", "thumbnail")).blob());
    } catch (error) {
      complain(picture.name)(error);
    }
  }

  remove(picture) {
    const index = this.pictures.indexOf(picture);
    this.pictures.splice(index, 1);
    URL.revokeObjectURL(picture.item.querySelector("img").src);
    picture.item.remove();
    const neighbour = this.pictures[index] ?? this.pictures.at(-1) ?? null;
    this.#choose(picture === this.current ? neighbour : this.current);
    picture.forget();
    (this.current ? byId("stage") : document.querySelector("#welcome button")).focus();
  }

  #choose(picture) {
    this.current = picture;
    for (const each of this.pictures) {
      each.item.querySelector("button").ariaCurrent = String(each === picture);
    }
    this.onchange();
  }
}
