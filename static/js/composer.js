// The message box. Its draft survives a reload, and is cleared only once the server has the message.
// Elements are looked up each time, since a live refresh may have brought new ones.

import { follow } from "./reading.js";

const key = `draft:${location.pathname}`;
const byId = (id) => document.getElementById(id);
const box = () => byId("composer-text");

function saveDraft() {
  if (box().value) localStorage.setItem(key, box().value);
  else localStorage.removeItem(key);
}
if (box()) box().value ||= localStorage.getItem(key) ?? "";

// Images

const LARGE_BYTES = 1_500_000;
const LONGEST_SIDE = 2000;
let images = [];

// Scales a large image down, since a phone's photo is far larger than any model needs.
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
  for (const old of byId("previews").querySelectorAll("img")) URL.revokeObjectURL(old.src);
  byId("previews").replaceChildren();
  for (const file of images) {
    chosen.items.add(file);
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(Object.assign(new Image(), { src: URL.createObjectURL(file), alt: `Remove ${file.name}` }));
    button.onclick = () => (showImages(images.filter((other) => other !== file)), box().focus());
    byId("previews").append(button);
  }
  if (byId("images")) byId("images").files = chosen.files;
}

async function addImages(files) {
  const added = await Promise.all([...files].map(shrunk));
  showImages([...images, ...added]);
}

document.addEventListener("change", ({ target }) => target.id === "images" && addImages(target.files));
for (const [name, source] of [["paste", "clipboardData"], ["drop", "dataTransfer"]]) {
  document.addEventListener(name, (event) => {
    const files = [...event[source].files].filter(({ type }) => type.startsWith("image/"));
    if (event.target !== box() || !files.length || !byId("images")) return;
    event.preventDefault();
    addImages(files);
  });
}

// The agent's slash commands

function suggest() {
  const typed = box().value.match(/^\/(\S*)$/)?.[1].toLowerCase();
  const known = typed === undefined ? [] : [...byId("command-list").options];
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
  byId("commands").replaceChildren(...options);
  selectOption(options[0]);
}

function selectOption(option) {
  byId("commands").hidden = !option;
  for (const other of byId("commands").children) other.ariaSelected = other === option;
  if (option) box().setAttribute("aria-activedescendant", option.id);
  else box().removeAttribute("aria-activedescendant");
}

document.addEventListener("keydown", (event) => {
  const list = byId("commands");
  if (event.target !== box() || list.hidden || event.ctrlKey || event.metaKey) return;
  const current = list.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") selectOption(current.nextElementSibling ?? list.firstElementChild);
  else if (event.key === "ArrowUp") selectOption(current.previousElementSibling ?? list.lastElementChild);
  else if (event.key === "Enter" || event.key === "Tab") current.click();
  else if (event.key === "Escape") selectOption(null);
  else return;
  event.preventDefault();
});
document.addEventListener("focusout", ({ target }) => target === box() && selectOption(null));

document.addEventListener("input", ({ target }) => {
  if (target !== box()) return;
  saveDraft();
  suggest();
});

// Send no empty message, such as on the second half of a double tap.
document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.elt.id === "composer" && !box().value && !images.length) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful, requestConfig } }) => {
  if (elt.id !== "composer" || !successful) return;
  // What was typed or attached while the message was on its way stays.
  const sent = requestConfig.formData.get("text");
  if (box().value.startsWith(sent)) box().value = box().value.slice(sent.length);
  showImages(images.slice(requestConfig.formData.getAll("images").length));
  saveDraft();
  suggest();
  follow();
});
