for (const scene of document.querySelectorAll(".scene")) {
  const players = [...scene.querySelectorAll("audio")], seconds = Number(scene.dataset.seconds);
  for (const player of players) {
    const follow = () => {
      scene.style.setProperty("--now", `${Math.min(100, 100 * player.currentTime / seconds)}%`);
      scene.classList.toggle("playing", players.some(each => !each.paused));
      if (!player.paused) requestAnimationFrame(follow);
    };
    player.addEventListener("play", () => {
      for (const other of document.querySelectorAll("audio")) if (other !== player) other.pause();
      follow();
    });
  }
  // A picture plays the last audio above it in its own panel, or else the audio that its system is given.
  for (const picture of scene.querySelectorAll(".picture")) {
    picture.addEventListener("click", event => {
      const player = players.findLast(each => {
        const panel = each.closest(".panel"), above = each.compareDocumentPosition(picture) & Node.DOCUMENT_POSITION_FOLLOWING;
        return above && (panel.contains(picture) || !panel.matches(".system"));
      });
      if (!player) return;
      const box = picture.getBoundingClientRect();
      player.currentTime = seconds * (event.clientX - box.left) / box.width;
      player.play().catch(() => {});  // Another click may interrupt it.
    });
  }
}
