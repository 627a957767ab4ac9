// A `data-copy` button copies the text before it.

import { toast } from "./shell.js";

document.addEventListener("click", async ({ target }) => {
  const source = target.closest("[data-copy]")?.previousElementSibling;
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.textContent);
    toast("Copied.", "success");
  } catch {
    // Browsers keep the clipboard from a page that is served over plain HTTP.
    getSelection().selectAllChildren(source);
    toast("This browser does not let Kandev copy. The text is selected, so copy it yourself.", "info");
  }
});
