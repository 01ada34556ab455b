# Each target sets up what it needs in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
# PyTorch and transformers are oracles and peers only, so they live apart.
PEERS := .venv-peers

.PHONY: run test lint exercises benchmark screenshot reference check-models record editor

run: $(READY)
	$(BIN)/streamlit run app.py $(ARGS)

test: $(READY) .test-assets/ready
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

exercises: $(READY)
	$(BIN)/python -m attn_course.notebooks.build

benchmark: $(READY) $(PEERS)/.installed
	$(BIN)/python -m benchmarks.reruns
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.paint
	$(BIN)/python -m benchmarks.rehearsal
	$(BIN)/python -m benchmarks.grading --large
	$(BIN)/python -m benchmarks.models
	$(BIN)/python -m benchmarks.media
	OPENBLAS_NUM_THREADS=1 $(PEERS)/bin/python -m benchmarks.tiling --large

screenshot: $(READY)
	$(BIN)/python -m tests.support.browser

reference: $(PEERS)/.installed
	$(PEERS)/bin/python tests/reference/make_torch_values.py
	$(PEERS)/bin/python -m tests.reference.make_model_values
	$(PEERS)/bin/python -m tests.reference.check_media --save

check-models: $(PEERS)/.installed
	$(PEERS)/bin/python -m tests.reference.check_models
	$(PEERS)/bin/python -m tests.reference.check_media

record: $(READY)
	$(BIN)/python -m attn_app.record

# Without npm or a network this fails, and the tests that need it say so.
.test-assets/ready: tests/support/assets.py | $(READY)
	-$(BIN)/python tests/support/assets.py

editor:
	cd editor && npm install --no-package-lock && npm run build
	cat editor/node_modules/@codemirror/view/LICENSE editor/node_modules/@lezer/python/LICENSE > attn_app/static/editor-licences.txt

$(READY): requirements-dev.txt requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements-dev.txt
	touch $@

$(PEERS)/.installed: tests/reference/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --disable-pip-version-check -r $<
	touch $@
