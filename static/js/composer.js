// The message box. unsent.js keeps its text, and this its images, until the server has the message.
// Elements are looked up each time, since a live refresh may have brought new ones.

import { follow } from "./reading.js";
import { toast } from "./shell.js";
import { peek } from "./storage.js";
import { loadFiles, saveFiles } from "./stored-files.js";
import { element, nameOf, type } from "./unsent.js";

const byId = (id) => document.getElementById(id);
const box = () => byId("composer-text");

// Images

const LARGE_BYTES = 1_500_000;
const LONGEST_SIDE = 2000;
let images = []; // each is `{ file }`, so that it stays the same image once it is scaled down
let sentImages = [];
const preparing = new Set();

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

function showImages() {
  if (!box()) return;
  for (const old of byId("previews").querySelectorAll("img")) URL.revokeObjectURL(old.src);
  const previews = images.map((image) => {
    const onclick = () => (setImages(images.filter((other) => other !== image)), box().focus());
    const picture = element("img", { src: URL.createObjectURL(image.file), alt: `Remove ${image.file.name}` });
    return element("button", { type: "button", onclick }, picture);
  });
  byId("previews").replaceChildren(...previews);
}

function setImages(next) {
  images = next;
  showImages();
  saveFiles(location.pathname, images.map(({ file }) => file)).catch(() => {
    if (images.length) toast("This browser cannot store the images. Send them before you leave the page.", "warning");
  });
}

// Send waits for this work. If it fails, the images go as they are.
function prepare(work) {
  const done = work.catch(() => {}).then(() => preparing.delete(done));
  preparing.add(done);
}

async function addImages(files) {
  if (!files.length) return;
  const added = [...files].map((file) => ({ file }));
  setImages([...images, ...added]);
  for (const image of added) image.file = await shrunk(image.file);
  setImages(images);
}

prepare(loadFiles(location.pathname).then(addImages));
// Unarchiving brings a new message box.
document.addEventListener("htmx:afterSwap", () => images.length && !byId("previews")?.firstChild && showImages());

document.addEventListener("change", ({ target }) => {
  if (target.id !== "images") return;
  prepare(addImages(target.files));
  target.value = "";
});
for (const [name, source] of [["paste", "clipboardData"], ["drop", "dataTransfer"]]) {
  document.addEventListener(name, (event) => {
    const files = [...event[source].files].filter(({ type }) => type.startsWith("image/"));
    if (event.target !== box() || !files.length) return;
    // An office program offers text with a picture of it. The browser inserts the text.
    if (name === "drop" || !event[source].getData("text/plain")) event.preventDefault();
    if (byId("images")) prepare(addImages(files));
    else toast("This agent does not take images, so the image was left out.", "warning");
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
    option.onclick = () => type(box(), `/${command.value} `);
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

document.addEventListener("input", ({ target }) => target === box() && suggest());

// A request's key is stored until it succeeds, so the page may have been left before the answer came.
const draftName = nameOf(byId("composer"));
if (peek(draftName) && peek(`key:${draftName}`)) toast("The message in the box may have been sent already. Check the conversation.", "warning");

let waitsToSend = false;
document.addEventListener("htmx:confirm", async (event) => {
  const { elt } = event.detail;
  if (elt.id !== "composer") return;
  // Send no empty message, such as on the second half of a double tap.
  if (preparing.size || !(box().value || images.length)) event.preventDefault();
  if (!preparing.size || waitsToSend) return;
  waitsToSend = true;
  while (preparing.size) await Promise.all(preparing);
  waitsToSend = false;
  elt.requestSubmit();
});

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  if (elt.id !== "composer") return;
  sentImages = images;
  formData.delete("images");
  for (const { file } of images) formData.append("images", file);
});

document.addEventListener("htmx:afterRequest", ({ detail: { successful, requestConfig } }) => {
  if (requestConfig.elt.id !== "composer" || !successful) return;
  // What was typed or attached while the message was on its way stays.
  if (sentImages.length) setImages(images.filter((image) => !sentImages.includes(image)));
  const [sent, typed] = [requestConfig.formData.get("text"), box()?.value];
  if (box()) type(box(), typed.startsWith(sent) ? typed.slice(sent.length) : typed);
  follow();
});
