// Streamlit adds a history entry whenever the query changes, so Back could never leave a page.
if (!history.pushState.keepsPage) {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) =>
    new URL(url, location.href).pathname === location.pathname
      ? history.replaceState(state, title, url)
      : push(state, title, url);
  history.pushState.keepsPage = true;
}
