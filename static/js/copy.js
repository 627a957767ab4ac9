// A `data-copy` button copies its own value, or else the text before it.

import { toast } from "./shell.js";

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  const source = button?.previousElementSibling;
  if (!source) return;
  try {
    await navigator.clipboard.writeText(button.value || source.textContent);
    toast("Copied.", "success");
  } catch {
    // Browsers keep the clipboard from a page that is served over plain HTTP.
    getSelection().selectAllChildren(source);
    toast("This browser does not let Kandev copy. The text is selected, so copy it yourself.", "info");
  }
});
