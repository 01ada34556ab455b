// Streamlit's own words are English only. This marks them with their Japanese, which style.css shows.
if (!window.translatesStreamlit) {
  window.translatesStreamlit = true;
  const japanese = new Map(Object.entries({
    "Press Enter to apply": "Enter で反映",
    "Press Ctrl+Enter to apply": "Ctrl+Enter で反映",
    "Press ⌘+Enter to apply": "⌘+Enter で反映",
    "No results": "該当なし",
    "Select all": "すべて選ぶ",
    "Clear all": "すべて外す",
    "Upload": "ファイルを選ぶ",
    "file upload": "ファイルを選ぶ",
    "Record": "録音",
    "Stop recording": "録音を止める",
    "This app would like to use your microphone.": "マイクの使用を許可してください。",
    "Learn how to allow access.": "許可する方法",
    "An error has occurred, please try again.": "エラーが起きました。もう一度試してください。",
    "Copy to clipboard": "コピー",
    "Copied": "コピーしました",
    "Fullscreen": "全画面",
    "Close fullscreen": "全画面を閉じる",
    "Main menu": "メニュー",
    "Theme": "テーマ",
    "System": "自動",
    "Light": "ライト",
    "Dark": "ダーク",
    "Print": "印刷",
    "Record screen": "画面を録画",
    "Stop": "停止",
    "Connecting": "接続中",
    "Skip to main content": "本文へ移動",
    "Sidebar": "サイドバー",
    "App pages": "ページ一覧",
    "Expand sidebar": "サイドバーを開く",
    "Collapse sidebar": "サイドバーを閉じる",
    "Navigate to home page": "最初のページへ",
  }));
  // Only where Streamlit speaks, so that a visitor's words are never translated.
  const places = [
    "InputInstructions", "stSelectboxVirtualDropdown", "stMultiSelectDropdown", "stFileUploader",
    "stAudioInput", "stTooltipContent", "stMainMenuPopover", "stStatusWidget", "stConnectionStatus",
    "stSkipToContent",
  ].map((id) => `[data-testid="${id}"]`).join();

  const translate = () => {
    for (const element of document.querySelectorAll(`${places}, :is(${places}) *`)) {
      const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
      const words = japanese.get(own.map((node) => node.data).join("").trim());
      if (!words) {
        delete element.dataset.ja;
        continue;
      }
      if (!element.dataset.ja) element.style.setProperty("--size", getComputedStyle(element).fontSize);
      element.dataset.ja = words;
    }
    for (const element of document.querySelectorAll("[aria-label]:not(svg *)")) {
      const { en } = element.dataset, label = element.getAttribute("aria-label");
      if (document.documentElement.lang !== "ja") {
        if (label === japanese.get(en)) element.setAttribute("aria-label", en);
      } else if (japanese.has(label)) {
        element.dataset.en = label;
        element.setAttribute("aria-label", japanese.get(label));
      }
    }
  };
  const changes = { childList: true, characterData: true, subtree: true, attributeFilter: ["lang", "aria-label"] };
  new MutationObserver(translate).observe(document.documentElement, changes);
  translate();
}
