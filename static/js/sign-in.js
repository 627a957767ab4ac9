// Whoever opens a one-time link wants to sign in, so the page presses its own button.

const press = () => document.getElementById("sign-in").click();

// A browser that loads the page ahead of time must not use the link up.
if (document.prerendering) document.addEventListener("prerenderingchange", press);
else press();
