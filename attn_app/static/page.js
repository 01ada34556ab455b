// Streamlit adds a history entry whenever the query changes, so Back could never leave a page.
if (!history.pushState.keepsPage) {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) =>
    new URL(url, location.href).pathname === location.pathname
      ? history.replaceState(state, title, url)
      : push(state, title, url);
  history.pushState.keepsPage = true;

  // Code and formulas may scroll sideways, which a keyboard can do only if they take the focus.
  new MutationObserver(() => {
    for (const box of document.querySelectorAll(":is(pre, .katex-display):not([tabindex])")) box.tabIndex = 0;
  }).observe(document.body, { childList: true, subtree: true });

  // On a narrow screen the menu lies over the page, and Streamlit leaves it open after a choice.
  document.addEventListener("click", ({ target }) => {
    if (!target.closest('[data-testid="stSidebarNavLink"]') || innerWidth > 768) return;
    const close = '[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';
    setTimeout(() => document.querySelector(close)?.click());
  });
}
