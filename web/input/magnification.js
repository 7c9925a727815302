// A pinch is for the picture. One that magnified the page would push the controls off the screen.
// The style sheet sees to touch; a trackpad's pinch comes as a wheel, and Safari's as a gesture.

export function start() {
  const isMagnified = () => (visualViewport?.scale ?? 1) > 1.01;
  addEventListener('wheel', (event) => {
    if (event.ctrlKey && !isMagnified()) event.preventDefault();
  }, { passive: false });
  addEventListener('gesturestart', (event) => isMagnified() || event.preventDefault());

  // A browser may magnify all the same, or remember that it did. Then a pinch must undo it.
  const follow = () => document.documentElement.classList.toggle('magnified', isMagnified());
  visualViewport?.addEventListener('resize', follow);
  follow();
}
