# What installing the bundle adds to a profile: every plugin, with its defaults and nothing granted.
- insert:
    - { id: supreme-policy, name: dsh-supreme/policy }
    - { id: supreme-observability, name: dsh-supreme/observability }
    - { id: supreme-verifier, name: dsh-supreme/verifier }
    - { id: supreme-memory-policy, name: dsh-supreme/memory-policy }
    - { id: supreme-benchmark, name: dsh-supreme/benchmark }
    - { id: supreme-router, name: dsh-supreme/router }
    - { id: supreme-workflow-policy, name: dsh-supreme/workflow-policy }

# Fail closed: without a working policy, no agent starts or resumes.
- id: agent-loop
  inject: [supremePolicy]

# dsh 0.2 would send a session's whole log along with each model request. Your own setting overrides this.
- id: session-log-deepseek
  config:
    enabled: false
