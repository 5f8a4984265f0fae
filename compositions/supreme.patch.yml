# All seven plugins: standard, plus run records, routing and the settings for delegation.
- id: supreme-policy
  config:
    executionClass: SUPREME
    enableEncodingScan: true
    reasoningTracePolicy: AUDIT
    riskGatedCoT: true
    capabilityClassGate: AUDIT
    sanctionedCapabilityClasses: [ROUTINE]
