// Show a figure at its full size when it is tapped, clicked or given Enter.

addEventListener("DOMContentLoaded", () => {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.className = "enlarged";
  dialog.ariaLabel = "The figure at full size";
  dialog.innerHTML = "<button>Close</button><img>";
  dialog.addEventListener("click", () => dialog.close());
  for (const image of document.querySelectorAll("article img")) {
    const enlarge = () => {
      Object.assign(dialog.querySelector("img"), { src: image.src, alt: image.alt });
      dialog.showModal();
    };
    image.tabIndex = 0;
    image.addEventListener("click", enlarge);
    image.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same key would press Close
      enlarge();
    });
  }
});
