# To choose another Python and directory: make demo PYTHON=/path/to/python VENV=.other
PYTHON ?= python$(shell cat .python-version)
VENV = .venv
BIN = $(VENV)/bin
# An environment that uv has created has no pip.
PIP_INSTALL = { $(BIN)/python -c 'import pip' 2>/dev/null || $(BIN)/python -m ensurepip >/dev/null; } \
	&& $(BIN)/python -m pip install --quiet
PYTEST = $(BIN)/pytest --quiet --numprocesses auto --dist loadfile
BOARD = $(BIN)/wsibench -m store=leaderboards/results threads=1
SEEDS = seed=0,1,2
SEEDED = sigil_plus,schutze,schutze_tuned,aiku,aiku_tuned,graph,graph_tuned,hdp,hdp_tuned
SMALL_SETS = $(shell $(BIN)/python -c 'from wsibench.datasets.suite import TEST_SUITE; \
	print(",".join(name for name in TEST_SUITE if name != "semcor-wsi"))')
NEURAL_SETS = test-suite

.PHONY: demo test test-all lint reference leaderboards corpus-runs neural-runs boards

demo: $(VENV)/installed
	$(BIN)/wsibench -m inducer=sigil,aiku,schutze

test: $(VENV)/installed-dev
	$(PYTEST) -m "not slow"

test-all: $(VENV)/installed-dev
	$(PYTEST)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: $(VENV)/installed
	$(BIN)/python docs/generate_reference.py

# Runs the jobs that leaderboards/results cannot reuse. Each job has one core, so that run times are comparable.
# -j2 runs both targets concurrently, after the installation that they share.
leaderboards: $(VENV)/installed-neural
	$(MAKE) corpus-runs neural-runs
	$(MAKE) boards

# SemCor-WSI gets one seed, since it has more words than all the other sets together.
corpus-runs: $(VENV)/installed
	$(BOARD) dataset=test-suite inducer=sigil,sigil_tuned entrants=true
	$(BOARD) dataset=$(SMALL_SETS) inducer=$(SEEDED) $(SEEDS)
	$(BOARD) dataset=semcor-wsi inducer=$(SEEDED)
	$(BOARD) dataset=semeval2013 inducer=aiku convert=a1000,r5-a1000 $(SEEDS)
	$(BOARD) dataset=coarsewsd20 inducer=sigil inducer.k=2,3,10
	$(BOARD) dataset=coarsewsd20 inducer=sigil_plus,schutze inducer.k=2,3,10 $(SEEDS)

# Scores in int8 depend on the processor, so the published rows use float32.
neural-runs: $(VENV)/installed-neural
	$(BOARD) dataset=$(NEURAL_SETS) inducer=mlm inducer.precision=float32 name=mlm
	$(BOARD) dataset=$(NEURAL_SETS) inducer=mlm_fast inducer.precision=float32 name=mlm_fast
	$(BOARD) dataset=$(NEURAL_SETS) inducer=embedding

boards: $(VENV)/installed
	$(BIN)/python leaderboards/prune.py
	$(BIN)/python leaderboards/write.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null || { \
		echo "wsibench needs Python 3.15 or later. Install it, for instance with 'uv python install 3.15'," \
		"and run: make $(MAKECMDGOALS) PYTHON=/path/to/python3.15"; exit 1; }
	@$(PYTHON) -m venv $(VENV) || { rm -f $(BIN)/python*; \
		echo "$(PYTHON) could not create $(VENV). On Debian or Ubuntu, install python3-venv and python3-dev."; exit 1; }

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(PIP_INSTALL) --editable .
	$(BIN)/wsibench install-kenlm
	touch $@

$(VENV)/installed-neural: $(VENV)/installed
	$(PIP_INSTALL) --editable '.[neural]'
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(PIP_INSTALL) --editable '.[dev]'
	$(BIN)/wsibench install-kenlm
	touch $@ $(VENV)/installed
