// The learner's code lives and runs here, in their browser. Only its results go to the server.
const WORKER = `
let run;
onmessage = async ({ data }) => {
  if (run) return postMessage({ reply: run(data.given, data.code, data.name, data.cases) });
  try {
    const { loadPyodide } = await import(data.url + "pyodide.mjs");
    postMessage({ progress: 0.2 });
    const python = await loadPyodide({ indexURL: data.url });
    postMessage({ progress: 0.6 });
    await python.loadPackage("numpy");
    postMessage({ progress: 0.85 });
    python.FS.writeFile("wire.py", data.wire);
    python.runPython(data.runner);
    run = python.globals.get("run");
    postMessage({ progress: 1 });
  } catch (error) {
    postMessage({ failed: true });
  }
};`;
const START_SECONDS = 180;
const shared = (window.practice ??= { memory: {} }); // outlives a change of function or page

const stored = {
  get(key) {
    try { return localStorage.getItem(`attention-lab/${key}`) ?? shared.memory[key]; } catch { return shared.memory[key]; }
  },
  set(key, text) {
    shared.memory[key] = text;
    try { localStorage.setItem(`attention-lab/${key}`, text); } catch { /* storage is off or full */ }
  },
};

// Returns the worker in which Python runs, and starts it if there is none.
function python(data) {
  return (shared.python ??= new Promise((resolve, reject) => {
    const worker = new Worker(URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" })), { type: "module" });
    const fail = () => (worker.terminate(), (shared.python = null), reject());
    const timer = setTimeout(fail, 1000 * START_SECONDS);
    worker.onerror = fail;
    worker.onmessage = ({ data: said }) => {
      if (said.failed) return clearTimeout(timer), fail();
      shared.onProgress?.(said.progress);
      if (said.progress === 1) clearTimeout(timer), resolve(worker);
    };
    worker.postMessage({ url: new URL(data.url, location.href).href, wire: data.wire, runner: data.runner });
  }));
}

// Runs one job and returns its reply. A loop cannot be interrupted, so a stuck worker is replaced.
function execute(worker, job, data) {
  return new Promise((resolve) => {
    const stop = (why) => {
      clearTimeout(timer);
      worker.terminate();
      shared.python = null;
      python(data).catch(() => {});
      resolve(why);
    };
    const timer = setTimeout(stop, 1000 * data.seconds, "timeout");
    worker.onerror = () => stop("crash");
    worker.onmessage = ({ data: said }) => {
      clearTimeout(timer);
      resolve(said.reply.length > data.limit ? "not_plain" : said.reply);
    };
    worker.postMessage(job);
  });
}

// Draws the editor and its buttons. `send` takes each run's reply to the server.
async function workbench(box, root, data, send) {
  const { name, say } = data;
  // The editor is another component, which may load before this one or after it.
  if (!window.makeEditor) await new Promise((go) => addEventListener("editor-ready", go, { once: true }));
  const save = (code) => stored.set(`draft/${name}`, code);
  const doc = stored.get(`draft/${name}`) ?? data.stub;
  const editor = makeEditor({ parent: box, root, doc, label: say.editor, onChange: save, onRun: run });
  const row = add(box, "div", { className: "row" });
  const button = add(row, "button", { textContent: say.run, className: "main", onclick: run });
  const restart = () => editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: data.stub } });
  add(row, "button", { textContent: say.restart, onclick: restart });
  const bar = add(row, "progress", { hidden: true, value: 0.05, ariaLabel: say.starting });
  const status = add(row, "span", { role: "status", textContent: say.keys });
  add(box, "div", { className: "row progress" });
  shared.onProgress = (share) => (bar.value = share);
  editor.contentDOM.addEventListener("focus", () => python(data).catch(() => {}), { once: true });

  async function run() {
    if (button.disabled) return;
    button.disabled = true;
    bar.hidden = false;
    status.textContent = say.starting;
    const worker = await python(data).catch(() => null);
    bar.hidden = true;
    status.textContent = say.running;
    const code = editor.state.doc.toString();
    // One job at a time: the learner may have moved on to another function.
    await shared.job;
    const job = { given: data.given, code, name, cases: data.cases };
    const reply = worker ? await (shared.job = python(data).then((w) => execute(w, job, data), () => "offline")) : "offline";
    send(reply);
    status.textContent = say.keys;
    button.disabled = false;
  }
}

// Draws the written answer, and a button that saves the notebook with the drafts filled in.
function handIn(box, data) {
  const key = `written/${data.assignment}`;
  const text = add(box, "textarea", { value: stored.get(key) ?? "", ariaLabel: data.say.written, maxLength: 10000 });
  text.oninput = () => stored.set(key, text.value);
  add(add(box, "div", { className: "row" }), "button", { textContent: data.say.download, className: "main" }).onclick = () => {
    const notebook = JSON.parse(data.notebook);
    for (const cell of notebook.cells) {
      if (!cell.metadata.nbgrader?.solution) continue;
      cell.source = (cell.cell_type === "code" ? stored.get(`draft/${cell.id}`) : text.value.trim()) || cell.source;
    }
    const href = URL.createObjectURL(new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" }));
    Object.assign(document.createElement("a"), { href, download: data.file }).click();
  };
}

export default function ({ parentElement, data, setTriggerValue }) {
  let box = parentElement.querySelector(".practice");
  if (!box) {
    box = add(parentElement, "div", { className: "practice" });
    box.ready = data.notebook ? handIn(box, data) : workbench(box, parentElement, data, (reply) => box.send(reply));
  }
  box.send = (reply) => setTriggerValue("reply", reply);
  if (data.notebook) return;
  if (data.passed !== null) stored.set(`passed/${data.name}`, data.passed ? "yes" : "");
  box.ready.then(() => {
    const row = box.querySelector(".progress");
    row.replaceChildren();
    for (const name of data.functions) {
      const passed = stored.get(`passed/${name}`);
      add(row, "span", { className: passed ? "done passed" : "done", textContent: `${passed ? "✓" : "○"} ${name}` });
    }
  });
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}
