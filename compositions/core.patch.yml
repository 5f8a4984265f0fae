# The policy alone: cost admission, budgets, the command guard and the stops for runaways.
- id: supreme-policy
  config:
    executionClass: CORE
- { id: supreme-observability, disabled: true }
- { id: supreme-verifier, disabled: true }
- { id: supreme-memory-policy, disabled: true }
- { id: supreme-benchmark, disabled: true }
- { id: supreme-router, disabled: true }
- { id: supreme-workflow-policy, disabled: true }
