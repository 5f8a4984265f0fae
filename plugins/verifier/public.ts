export { Config, type VerifierConfig } from './config.ts'
export { checkSchema } from './json-schema.ts'
export { isCommand } from './validators.ts'
