// What an ordinary page knows of presenter mode: the way in, and the figure that a link names.
function offerPresenter(label) {
  const cards = () => [...document.querySelectorAll('[class*="st-key-figure-"]')];
  if (!window.presentButton) {
    window.presentButton = Object.assign(document.createElement("button"), { id: "present" });
    // Without a reload, which would lose an uploaded file. The server ignores a link that it sent
    // lately, as an echo, so `at` makes this one new.
    window.switchPresenter = (isOn, figure) => {
      const query = new URLSearchParams(location.search);
      for (const [name, value] of Object.entries({ present: +isOn, figure, at: Date.now() })) query.set(name, value);
      history.replaceState(history.state, "", `?${query}`);
      dispatchEvent(new PopStateEvent("popstate"));
    };
    presentButton.onclick = () => {
      const card = cards().find((each) => each.getBoundingClientRect().bottom > 200) ?? cards().at(-1);
      switchPresenter(true, card.className.match(/st-key-figure-(\S+)/)[1]);
    };
    // Charts above a figure push it down as they are drawn, so follow it until the visitor acts.
    window.scrollToFigure = (key) => {
      const name = key === "predict" ? "st-key-predict" : `st-key-figure-${key}`;
      const scroll = () => document.getElementsByClassName(name)[0]?.scrollIntoView({ block: "center" });
      const timer = setInterval(scroll, 200), stop = () => clearInterval(timer);
      for (const type of ["pointerdown", "wheel", "keydown"]) addEventListener(type, stop, { once: true, capture: true });
      setTimeout(stop, 60000);
    };
    const opened = new URL(performance.getEntriesByType("navigation")[0].name).searchParams;
    if (opened.has("figure") && !opened.has("present")) scrollToFigure(opened.get("figure"));
    document.querySelector('[data-testid="stApp"]').append(presentButton);
  }
  presentButton.textContent = label;
}
