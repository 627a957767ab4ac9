// The automatic switch disables the fallback picker beside it. The picker keeps its value.

function syncPickers() {
  for (const group of document.querySelectorAll(".fallback")) {
    group.querySelector("[data-fallback-model]").disabled = group.querySelector("[data-auto-fallback]").checked;
  }
}

document.addEventListener("change", syncPickers);
document.addEventListener("draft:drawn", syncPickers);
syncPickers();
