import { textArgument } from '../../../../lib/dsh/tool-catalog.ts'
import type { ToolConfig } from '../config.ts'
import type { Check } from '../facts.ts'
import { compileSelector } from '../selector.ts'
import { quoted, type Violation } from '../violation.ts'

const normalized = (label: string) => label.trim().toUpperCase()

/** A call may declare a class, which can only add to those that the config gives it. */
export function capabilityCheck(config: ToolConfig): Check {
  if (config.capabilityClassGate === 'OFF') return () => []
  const forLab = config.executionClass === 'LAB' ? config.labCapabilityClassAllowlist : []
  const sanctioned = new Set([...config.sanctionedCapabilityClasses, ...forLab].map(normalized))
  const classes = Object.entries(config.capabilityClasses).map(([name, selector]) => ({
    name,
    matches: compileSelector(selector),
  }))

  const violation = (name: string): Violation => ({
    decision: 'deny',
    rule: 'capability_class_unsanctioned',
    monitored: config.capabilityClassGate === 'AUDIT',
    reason: {
      en: `The capability class ${quoted(name)} is not sanctioned here. The operator can add it to \`sanctionedCapabilityClasses\`.`,
      'zh-CN': `能力类别 ${quoted(name)} 未获许可。操作者可将其加入 \`sanctionedCapabilityClasses\`。`,
    },
  })

  return ({ call, steps }, { place }) =>
    classes
      .filter(
        ({ matches }) =>
          matches.tool(call) &&
          steps.some(
            (step) =>
              matches.command(step.text, call) &&
              (!matches.namesPaths || step.paths.some((path) => matches.path(path, place))),
          ),
      )
      .map(({ name }) => name)
      .concat(textArgument(call, 'capabilityClass') ?? [])
      .map(normalized)
      .filter((name) => name && !sanctioned.has(name))
      .map(violation)
}
