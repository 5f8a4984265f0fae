# What holds for everyone on the team, in every project. Apply it with: supreme setup --with policy/team.yml
- id: supreme-policy
  config:
    grants:
      deepseek-official/*: { dailyUsd: 10 }
    budget: { dailyUsd: 10, monthlyUsd: 100 }
    commandGuard: true
    rules:
      - { id: no-publish, effect: deny, commands: ['^(npm|pnpm|yarn) publish\b'], reason: Releases are made by CI }
      - { id: reviewed-push, effect: ask, commands: ['^git push\b'], reason: A person reviews each push }
      - { id: state-files, effect: deny, paths: ["*.tfstate", "!test/fixtures"], reason: They hold credentials }
