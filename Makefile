# Every target sets up what it needs in .venv, at the versions in requirements.lock.
#   make book [TEXT=1] [PDF=1] [ARGS="-p seed 1"]    make test [INTEGRATION=1] [ARGS="-k staged"]
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
WITH_TEXT := $(filter 1,$(TEXT))
WITH_PDF := $(filter 1,$(PDF))

.PHONY: book lab test lint bench lock new-venv

book: $(VENV)/$(if $(WITH_TEXT),text,book).stamp $(if $(WITH_PDF),$(VENV)/pdf.stamp)
	$(BIN)/recourse-book build $(if $(WITH_TEXT),--text) $(if $(WITH_PDF),--pdf) $(ARGS)

lab: $(VENV)/lab.stamp $(if $(WITH_TEXT),$(VENV)/text.stamp)
	$(BIN)/jupyter-lab --notebook-dir=. --LabApp.default_url=/lab/tree/notebooks $(ARGS)

test: $(VENV)/dev.stamp $(if $(filter 1,$(INTEGRATION)),$(VENV)/integration.stamp)
	RECOURSE_BOOK_OFFLINE=1 $(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deptry src
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: $(VENV)/book.stamp
	$(BIN)/python benchmarks/run.py $(ARGS)

# Record the newest versions that work together. torch's build, CPU or CUDA, is left to pip.
# Held back: soupsieve 3 refuses Python 3.11.0 to 3.11.4, and networkx 3.6.1 refuses 3.14.1.
HELD_BACK := 'soupsieve<3' 'networkx!=3.6.1'
lock:
	$(PYTHON) -m venv --clear .venv-lock
	.venv-lock/bin/python -m pip install --editable '.[dev,dask,integration,lab,marking,text]' $(HELD_BACK) $(ARGS)
	{ echo '# Written by `make lock`. Used as constraints, so only what is needed gets installed.'; \
	  .venv-lock/bin/python -m pip list --format freeze --exclude-editable --exclude pip \
	  | sed -E -e 's/\+.*//' -e '/^(nvidia-|cuda-|triton)/d'; } > requirements.lock

# The environment is made anew if its first install did not finish, or PYTHON names another Python.
IDENTIFY := -c 'import sys; print(sys.base_prefix, sys.version)' 2>/dev/null
WANTED := $(if $(filter file,$(origin PYTHON)),$(BIN)/python,$(PYTHON))
NEW_VENV := $(shell test -x $(BIN)/python && test ! -e $(VENV)/unfinished \
	&& test "$$($(WANTED) $(IDENTIFY))" = "$$($(BIN)/python $(IDENTIFY))" || echo new-venv)
SETUP := pyproject.toml requirements.lock $(NEW_VENV)

new-venv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and \
	"The locked versions need Python 3.11 to 3.14. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv --clear $(VENV) || { rm -rf $(VENV); exit 1; }
	@touch $(VENV)/unfinished

EXTRAS_text := [text]
EXTRAS_lab := [lab]
EXTRAS_pdf := [pdf]
EXTRAS_dev := [dev,dask,text]
EXTRAS_integration := [dev,integration,lab,marking]

$(patsubst %,$(VENV)/%.stamp,book text lab pdf dev integration): $(VENV)/%.stamp: $(SETUP)
	$(BIN)/python -m pip install --constraint requirements.lock --editable '.$(EXTRAS_$*)'
	@rm -f $(VENV)/unfinished
	@touch $@ $(VENV)/book.stamp $(if $(findstring text,$(EXTRAS_$*)),$(VENV)/text.stamp)
