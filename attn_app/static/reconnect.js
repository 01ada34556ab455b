// After a lost connection Streamlit waits for the next move, which a new session cannot place and
// drops. So draw the page from its link at once, as Back would.
if (!window.redrawsOnReconnect) {
  window.redrawsOnReconnect = true;
  const app = document.querySelector('[data-testid="stApp"]');
  new MutationObserver(() => {
    if (app.dataset.testConnectionState !== "CONNECTED") return;
    history.replaceState(history.state, "", location.pathname + location.search); // an anchor would stop it
    dispatchEvent(new PopStateEvent("popstate"));
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });
}
