// Dropping, pasting and picking pictures, and the row of thumbnails.

import { byId, fromTemplate } from "../dom.js";

export class Tray {
  #items = new Map(); // by picture
  #current = null;

  constructor(album) {
    this.album = album;
    const picking = (buttons, picker, take) => {
      for (const button of buttons) button.onclick = () => picker.click();
      picker.onchange = () => {
        if (picker.files.length) take([...picker.files]);
        picker.value = "";
      };
    };
    picking(document.querySelectorAll("[data-pick]"), byId("picker"), (files) => album.add(files));
    picking([byId("onto")], byId("onto-picker"), ([file]) => album.setBackdrop(file));
    document.onpaste = (event) => album.add([...event.clipboardData.files]);
    document.ondragover = (event) => {
      event.preventDefault();
      document.body.classList.add("dropping");
    };
    document.ondragleave = () => document.body.classList.remove("dropping");
    document.ondrop = (event) => {
      event.preventDefault();
      document.body.classList.remove("dropping");
      album.add([...event.dataTransfer.files]);
    };
    // The second click of a double click would remove the next picture too.
    byId("remove").onclick = ({ detail }) => detail < 2 && album.remove([album.current]);
    byId("remove-all").onclick = () => album.remove(album.pictures);
  }

  show() {
    const { pictures, current } = this.album;
    const list = byId("thumbnails");
    byId("tray").hidden = pictures.length < 2;
    for (const [picture, item] of this.#items) {
      if (pictures.includes(picture)) continue;
      item.remove();
      this.#items.delete(picture);
    }
    const newcomer = pictures.find((picture) => !this.#items.has(picture));
    for (const [index, picture] of pictures.entries()) {
      if (!this.#items.has(picture)) {
        this.#items.set(picture, fromTemplate("thumbnail"));
        list.insertBefore(this.#items.get(picture), list.children[index] ?? null);
      }
      const button = this.#items.get(picture).firstElementChild;
      button.title = button.ariaLabel = picture.name;
      button.disabled = !picture.isReady;
      button.ariaCurrent = String(picture === current);
      button.onclick = () => this.album.choose(picture);
      if (picture.isReady && pictures.length > 1) illustrate(button.firstElementChild, picture);
    }
    const sought = newcomer ?? (current !== this.#current && current);
    this.#items.get(sought)?.scrollIntoView({ block: "nearest", inline: "center" });
    this.#current = current;
  }
}

/** A thumbnail that fails is left blank; choosing its picture tells why. */
function illustrate(image, picture) {
  image.filling ??= picture.illustrate().then(
    () => (image.src = picture.thumbnail),
    () => {},
  );
}
