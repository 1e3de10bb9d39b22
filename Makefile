# Bootstraps a virtual environment and hands over to tox. Example: make conformance ARGS="gpu -x"
PYTHON ?= python3
TOX := .venv/bin/tox

.PHONY: test conformance mutants bench

test: $(TOX)
	$(TOX) run

conformance mutants bench: $(TOX)
	$(TOX) run -e $@ $(if $(ARGS),-- $(ARGS))

$(TOX):
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed; set PYTHON=...")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet "tox>=4.22"
