// A Python editor for the Practice page. It is a component of its own, so that a browser gets it once.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

window.makeEditor = ({ parent, root, doc, label, onChange, onRun }) =>
  new EditorView({
    parent,
    root,
    doc,
    extensions: [
      keymap.of([{ key: "Mod-Enter", run: () => (onRun(), true) }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
      pythonLanguage,
      syntaxHighlighting(classHighlighter),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      lineNumbers(),
      history(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
    ],
  });

export default () => void window.dispatchEvent(new Event("editor-ready"));
