// The admin has no live updates. When its window is used again, it asks whether the page's record is still there,
// and still the user's to see: see kandev/web/rechecking.py.

const notice = document.getElementById("gone");

async function recheck() {
  if (document.hidden) return;
  const headers = { "Kandev-Recheck": notice.dataset.version };
  const answer = await fetch(location.href, { headers, cache: "no-store" }).catch(() => null);
  if (!answer?.ok) return;
  const page = answer.headers.has("Kandev-Gone") && new DOMParser().parseFromString(await answer.text(), "text/html");
  notice.textContent = page ? page.querySelector("#problem p").textContent.trim() : "";
  notice.className = page ? "errornote" : "";
  if (page) notice.scrollIntoView({ block: "nearest" });
}

addEventListener("focus", recheck);
document.addEventListener("visibilitychange", recheck);
