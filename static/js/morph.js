// `hx-swap="morph"`: changes the target to match the answer, and keeps every node that it can.
// So focus, scroll positions, open folds and what a user is typing all survive a live update.

// Whether the user or a script controls this attribute once the element is on the page, so that it must be kept.
const isOwned = (node, name) => name === "open" || (node.dataset.keep ?? "").split(" ").includes(name);

export function morph(node, next) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== next.nodeValue) node.nodeValue = next.nodeValue;
    return;
  }
  for (const { name } of [...node.attributes]) {
    if (!next.hasAttribute(name) && !isOwned(node, name)) node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (node.getAttribute(name) !== value && !isOwned(node, name)) node.setAttribute(name, value);
  }
  if (!isOwned(node, "children")) morphChildren(node, next);
}

const idOf = (node) => node.getAttribute?.("id") ?? "";

function morphChildren(parent, next) {
  const wanted = new Set([...next.children].map(idOf));
  const byId = new Map();
  for (const child of [...parent.children]) {
    if (!idOf(child)) continue;
    if (wanted.has(idOf(child))) byId.set(idOf(child), child);
    else child.remove();
  }
  let cursor = parent.firstChild;
  for (const child of [...next.childNodes]) {
    const old = idOf(child) ? byId.get(idOf(child)) : cursor && !idOf(cursor) ? cursor : null;
    if (old?.nodeName !== child.nodeName) {
      parent.insertBefore(child, cursor);
      continue;
    }
    // Moving a node would drop its focus, so step up to it. What is passed over is placed later, or removed.
    while (cursor !== old) {
      const passed = cursor;
      cursor = cursor.nextSibling;
      if (idOf(passed)) parent.append(passed);
      else passed.remove();
    }
    cursor = old.nextSibling;
    morph(old, child);
  }
  while (cursor) {
    const extra = cursor;
    cursor = cursor.nextSibling;
    extra.remove();
  }
}

const htmxAttributesOf = ({ attributes }) => [...attributes].filter(({ name }) => name.startsWith("hx-")).map(({ value }) => value).join();

htmx.defineExtension("morph", {
  isInlineSwap: (style) => style === "morph",
  handleSwap(style, target, fragment) {
    if (style !== "morph") return false;
    const [focused, attributesBefore] = [document.activeElement, htmxAttributesOf(target)];
    morph(target, fragment.nodeType === Node.DOCUMENT_FRAGMENT_NODE ? fragment.firstElementChild : fragment);
    if (document.activeElement !== focused && focused.id) document.getElementById(focused.id)?.focus();
    // htmx reinitialises the returned elements and clears their queues, which would lose a refresh queued on the target.
    return htmxAttributesOf(target) === attributesBefore ? [...target.children] : [target];
  },
});
