// The message box. It keeps its draft through a reload, and lets go of it only once the server has it.
// Elements are looked up each time, since a live refresh may have brought new ones.

import { follow } from "./reading.js";

const key = `draft:${location.pathname}`;
const part = (id) => document.getElementById(id);
const box = () => part("composer-text");

function remember() {
  if (box().value) localStorage.setItem(key, box().value);
  else localStorage.removeItem(key);
}
if (box()) box().value ||= localStorage.getItem(key) ?? "";

// Images

const LARGE_BYTES = 1_500_000;
const LONGEST_SIDE = 2000;
let images = [];

// A phone's photo is far larger than any model reads.
async function shrunk(file) {
  const picture = file.size > LARGE_BYTES && (await createImageBitmap(file).catch(() => null));
  if (!picture) return file;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = new OffscreenCanvas(picture.width * scale, picture.height * scale);
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return new File([await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 })], file.name);
}

function showImages(files) {
  images = files;
  const chosen = new DataTransfer();
  for (const old of part("previews").querySelectorAll("img")) URL.revokeObjectURL(old.src);
  part("previews").replaceChildren();
  for (const file of images) {
    chosen.items.add(file);
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(Object.assign(new Image(), { src: URL.createObjectURL(file), alt: `Remove ${file.name}` }));
    button.onclick = () => (showImages(images.filter((other) => other !== file)), box().focus());
    part("previews").append(button);
  }
  if (part("images")) part("images").files = chosen.files;
}

async function addImages(files) {
  const added = await Promise.all([...files].map(shrunk));
  showImages([...images, ...added]);
}

document.addEventListener("change", ({ target }) => target.id === "images" && addImages(target.files));
for (const [name, source] of [["paste", "clipboardData"], ["drop", "dataTransfer"]]) {
  document.addEventListener(name, (event) => {
    const files = [...event[source].files].filter(({ type }) => type.startsWith("image/"));
    if (event.target !== box() || !files.length || !part("images")) return;
    event.preventDefault();
    addImages(files);
  });
}

// The agent's slash commands

function suggest() {
  const typed = box().value.match(/^\/(\S*)$/)?.[1].toLowerCase();
  const known = typed === undefined ? [] : [...part("command-list").options];
  const options = known.filter(({ value }) => value.toLowerCase().includes(typed)).slice(0, 6).map((command, index) => {
    const option = Object.assign(document.createElement("li"), { id: `command-${index}`, role: "option" });
    option.append(`/${command.value}`, Object.assign(document.createElement("span"), { className: "muted", textContent: command.text }));
    option.onpointerdown = (event) => event.preventDefault();
    option.onclick = () => {
      box().value = `/${command.value} `;
      box().dispatchEvent(new Event("input", { bubbles: true }));
    };
    return option;
  });
  part("commands").replaceChildren(...options);
  point(options[0]);
}

function point(option) {
  part("commands").hidden = !option;
  for (const other of part("commands").children) other.ariaSelected = other === option;
  if (option) box().setAttribute("aria-activedescendant", option.id);
  else box().removeAttribute("aria-activedescendant");
}

document.addEventListener("keydown", (event) => {
  const list = part("commands");
  if (event.target !== box() || list.hidden || event.ctrlKey || event.metaKey) return;
  const current = list.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") point(current.nextElementSibling ?? list.firstElementChild);
  else if (event.key === "ArrowUp") point(current.previousElementSibling ?? list.lastElementChild);
  else if (event.key === "Enter" || event.key === "Tab") current.click();
  else if (event.key === "Escape") point(null);
  else return;
  event.preventDefault();
});
document.addEventListener("focusout", ({ target }) => target === box() && point(null));

document.addEventListener("input", ({ target }) => {
  if (target !== box()) return;
  remember();
  suggest();
});

// There is nothing to send, as on the second half of a double tap.
document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.elt.id === "composer" && !box().value && !images.length) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful, requestConfig } }) => {
  if (elt.id !== "composer" || !successful) return;
  // What was typed or attached while the message was on its way stays.
  const sent = requestConfig.formData.get("text");
  if (box().value.startsWith(sent)) box().value = box().value.slice(sent.length);
  showImages(images.slice(requestConfig.formData.getAll("images").length));
  remember();
  suggest();
  follow();
});
