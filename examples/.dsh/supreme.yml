# What holds in this repository, on top of each person's profile.

# These only tighten, so they apply at once.
- id: supreme-policy
  config:
    budget: { dailyUsd: 5 }
    rules:
      - { id: released-migrations, effect: deny, tools: [write, edit], paths: [db/migrations/released] }
- id: supreme-workflow-policy
  config:
    blockedPaths: [customer-data, "!customer-data/README.md"]

# These wait for: supreme allow project
- id: supreme-policy
  config:
    rules:
      - { id: own-branches, effect: allow, commands: ['^git push origin agent/[\w-]+$'] }
    secrets: { ignorePaths: [test/fixtures] }
- id: supreme-verifier
  config:
    validators: [{ id: tests, type: test-suite, command: npm test, required: true }]
- id: supreme-memory-policy
  config:
    projectKnowledge:
      - { text: "To change the schema, add a migration under db/migrations/next." }
