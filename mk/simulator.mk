# The deterministic simulator of tests/simulator/. `make conformance` and `make test` run it too.

.PHONY: simulate simulate-coverage

$(foreach name,SEED SEEDS,$(eval $(call pass_as_typed,$(name))))

simulate: ## run SEEDS=10000 simulated schedules from SEED=1; SEED=n alone shows every step
simulate-coverage: ## list the lines of the library that the simulator does not reach
simulate simulate-coverage:
	@$(NEED) compiler
	@python3 -m tools $@
